package query

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/policy"
)

// maxLoggedProblems keeps a line short where many roles or keys have the same mistake.
const maxLoggedProblems = 5

// status is what the operator has been told of a warehouse. It outlives a reload, so that each cause is logged once.
type status struct {
	down atomic.Bool
	// answers counts the queries and probes that the warehouse has answered.
	answers atomic.Uint64

	mu sync.Mutex
	// inForce is the binding of the configuration in force. Only its catalog is logged.
	inForce *boundWarehouse
	logged  *policy.Catalog
	// These hold the last cause that was logged: offline for each dataset, and the others for their kind of trouble.
	offline                                              map[string]string
	brokenParts, unfitKeys, probeFailure, unreadableFile string
}

func (s *Service) logOf(w *boundWarehouse) *slog.Logger {
	return s.options.Log.With("connection", w.name)
}

// noteAnswer records that the warehouse is up.
func (s *Service) noteAnswer(w *boundWarehouse) {
	w.status.answers.Add(1)
	if w.status.down.Load() && w.status.down.Swap(false) {
		s.logOf(w).Info("a connection is back")
	}
}

// noteContact records the outcome of a ping or a probe. Their errors, unlike a query's, hold no data.
func (s *Service) noteContact(w *boundWarehouse, err error) {
	switch {
	case err == nil:
		s.noteAnswer(w)
	case s.lifetime.Err() != nil: // a configuration that is given up must not mark the warehouse down
	case meansDown(err) && !w.status.down.Swap(true):
		s.logOf(w).Warn("a connection is down; its calls are refused until it is back", "error", engine.OperatorText(err))
	}
}

func (s *Service) noteProbe(w *boundWarehouse, err error) {
	s.noteContact(w, err)
	w.status.mu.Lock()
	defer w.status.mu.Unlock()
	if w.status.inForce != w {
		return
	}
	var failure string
	if err != nil && !meansDown(err) && s.lifetime.Err() == nil {
		failure = firstLine(engine.OperatorText(err))
	}
	if isNew(&w.status.probeFailure, failure) {
		s.logOf(w).Error("a connection's tables could not be checked", "error", engine.OperatorText(err))
	}
	s.logCatalog(w)
}

// noteUnreadableFile tells of a data file that fails the queries on its partition, while its dataset stays online.
func (s *Service) noteUnreadableFile(w *boundWarehouse, problem string) {
	w.status.mu.Lock()
	defer w.status.mu.Unlock()
	if isNew(&w.status.unreadableFile, problem) {
		s.logOf(w).Warn("a data file cannot be read", "error", problem)
	}
}

// putInForce makes w the binding whose troubles are logged, and logs those that are new.
func (s *Service) putInForce(w *boundWarehouse) {
	w.status.mu.Lock()
	defer w.status.mu.Unlock()
	w.status.inForce, w.status.logged = w, nil
	s.logCatalog(w)
}

// logCatalog needs status.mu.
func (s *Service) logCatalog(w *boundWarehouse) {
	catalog, told, log := w.catalog.Load(), &w.status, s.logOf(w)
	if catalog == nil || catalog == told.logged {
		return
	}
	offline := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(catalog.Offline())) {
		problems := catalog.Offline()[name]
		if offline[name] = causeOf(problems); offline[name] != told.offline[name] {
			log.Error("a dataset is offline", "dataset", name, "error", summarizeProblems(problems))
		}
		if told.offline[name] == "" {
			s.options.Audit.DatasetOffline(w.name, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(told.offline)) {
		if offline[name] == "" && catalog.Has(name) {
			log.Info("a dataset is back", "dataset", name)
			s.options.Audit.DatasetOnline(w.name, name)
		}
	}
	if problems := catalog.BrokenParts(); isNew(&told.brokenParts, causeOf(problems)) {
		log.Error("parts of datasets cannot be used", "error", summarizeProblems(problems))
	}
	if problems := catalog.KeyProblems(func(string) bool { return true }); isNew(&told.unfitKeys, causeOf(problems)) {
		log.Error("keys cannot read some of their datasets", "error", summarizeProblems(problems))
	}
	if told.logged != nil && told.logged.IsWhole() && catalog.IsWhole() {
		log.Info("a table has changed, and the configuration still fits it")
	}
	told.logged, told.offline = catalog, offline
}

// isNew remembers a cause, and reports whether it is one that has not just been logged.
func isNew(logged *string, cause string) bool {
	before := *logged
	*logged = cause
	return cause != "" && cause != before
}

// causeOf leaves out what differs between two reports of one cause: lines that have moved, and a panic's stack.
func causeOf(problems config.Problems) string {
	var cause strings.Builder
	for _, problem := range problems {
		cause.WriteString(firstLine(problem.Message))
	}
	return cause.String()
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func summarizeProblems(problems config.Problems) string {
	if more := len(problems) - maxLoggedProblems; more > 0 {
		return fmt.Sprintf("%v\nand %d more, which `warehouse-mcp check` lists", problems[:maxLoggedProblems], more)
	}
	return problems.Error()
}
