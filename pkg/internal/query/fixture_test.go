package query

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/engine/sqlite"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/limits/budget"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/telemetry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// spy is a real backend that notes its queries, and lets a test fail one.
type spy struct {
	engine.Backend
	// mu is for binding, which asks about several datasets at once.
	mu      sync.Mutex
	queries []engine.Query
	before  func(engine.Query) error
}

func (s *spy) Run(ctx context.Context, query engine.Query) (*result.Table, error) {
	s.mu.Lock()
	s.queries = append(s.queries, query)
	s.mu.Unlock()
	if s.before != nil {
		if err := s.before(query); err != nil {
			return nil, err
		}
	}
	return s.Backend.Run(ctx, query)
}

// fixture serves testdata/shop.yaml on a SQLite file made of testdata/shop.sql.
type fixture struct {
	*Service
	backend   *spy
	database  string
	auditPath string
	log       bytes.Buffer
}

func newFixture(t *testing.T) *fixture { return newNamedFixture(t, "shop") }

// newNamedFixture takes another pair of files.
func newNamedFixture(t *testing.T, name string) *fixture {
	t.Helper()
	cfg := must(config.Load("testdata/"+name+".yaml", func(string) string { return "" }))
	f := &fixture{database: filepath.Join(t.TempDir(), "shop.sqlite"), auditPath: filepath.Join(t.TempDir(), "audit.jsonl")}
	f.alter(string(must(os.ReadFile("testdata/" + name + ".sql"))))
	f.backend = &spy{Backend: must(sqlite.New(sqlite.Options{Path: f.database, MaxConnections: 2}))}
	t.Cleanup(f.backend.Close)
	log := must(audit.Open(f.auditPath, os.Stderr, audit.Process{}))
	t.Cleanup(func() { _ = log.Close() })
	f.Service = must(New(Options{
		Config:     cfg,
		Warehouses: map[string]*Warehouse{cfg.Connections[0].Name: NewWarehouse(sqlitedialect.Dialect{}, f.backend)},
		Salt:       "0123456789abcdef", Calls: &admission.Calls{}, Budgets: &budget.Ledger{}, Audit: log, Metrics: telemetry.New(),
		Log: slog.New(slog.NewTextHandler(&f.log, nil)),
	}))
	t.Cleanup(f.Close)
	if down := must(f.Connect(t.Context())); len(down) > 0 {
		t.Fatal(down)
	}
	f.PutInForce()
	return f
}

func (f *fixture) alter(script string) {
	db := must(sql.Open("sqlite3", f.database))
	defer db.Close()
	must(db.Exec(script))
}

// as is a call by a key of that role. A partner's region is north.
func (f *fixture) as(name string) Call {
	role := f.options.Config.Role(name)
	attributes := map[string]config.Attribute{"region": {Values: []string{"north"}}}
	return Call{Tool: "tool", Caller: &auth.Caller{Name: "k", Role: role, Limits: role.Limits, Attributes: attributes}}
}

type auditLine struct {
	Event, Code, SQL string
	Datasets         []string
	Rows             int

	Connection         string
	Columns, Requested []string
	MaskedColumns      []string `json:"masked_columns"`
}

func (f *fixture) auditLines() (lines []auditLine) {
	for text := range bytes.Lines(must(os.ReadFile(f.auditPath))) {
		var line auditLine
		if err := json.Unmarshal(text, &line); err != nil {
			panic(err)
		}
		if line.Event == "tool_call" {
			lines = append(lines, line)
		}
	}
	return lines
}
