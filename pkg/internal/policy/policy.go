// Package policy owns each role's view of each dataset: which columns and
// metrics exist for it, and the SQL that filters rows and masks values.
//
// New works out what needs no warehouse. Bind then checks one connection's
// datasets against its engine, and gives the views that queries run on.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
)

// Policy is a configuration's access rules.
type Policy struct {
	config   *config.Config
	salt     string
	guards   map[string]guard.Guard
	datasets map[string]*dataset
	access   map[string]*Access
}

// New reads the SQL in cfg with each connection's dialect. Its error is a
// config.Problems.
func New(cfg *config.Config, dialects map[string]dialect.Dialect, salt string) (*Policy, error) {
	p := &Policy{
		config:   cfg,
		salt:     salt,
		guards:   map[string]guard.Guard{},
		datasets: map[string]*dataset{},
		access:   map[string]*Access{},
	}
	for connection, d := range dialects {
		p.guards[connection] = guard.Guard{Dialect: d, Functions: cfg.AllowedFunctions}
	}
	var found problems
	for i := range cfg.Datasets {
		declared := &cfg.Datasets[i]
		p.datasets[declared.Name] = readDataset(declared, p.guards[declared.Connection], &found)
	}
	for _, d := range p.datasets {
		p.traceInputs(d, &found)
	}
	for i := range cfg.Roles {
		p.access[cfg.Roles[i].Name] = p.newAccess(&cfg.Roles[i])
	}
	return p, found.err()
}

// Access returns what a role of the configuration can see.
func (p *Policy) Access(role *config.Role) *Access { return p.access[role.Name] }

// Guard returns the guard of a connection.
func (p *Policy) Guard(connection string) guard.Guard { return p.guards[connection] }

// problems gathers mistakes from concurrent checks.
type problems struct {
	mu   sync.Mutex
	list config.Problems
}

func (p *problems) add(at config.Position, format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.list = append(p.list, config.Problem{At: at, Message: fmt.Sprintf(format, args...)})
}

// err lists each mistake once, though several roles may have met it.
func (p *problems) err() error {
	if len(p.list) == 0 {
		return nil
	}
	slices.SortFunc(p.list, func(a, b config.Problem) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line, a.At.Column-b.At.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(p.list)
}
