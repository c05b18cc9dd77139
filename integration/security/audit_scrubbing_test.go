package security

import (
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

func TestTheAuditLogReadsBlanksAsTheEngineDoes(t *testing.T) {
	t.Parallel()
	oddlySpaced := map[string]string{
		"postgres": "SELECT 4711 -- PLANTED\r+ 4711",
		"duckdb":   "SELECT\u00a04711 +\u200b4711",
		"sqlite":   "SELECT 4711 -- \rPLANTED\n+ 4711",
		"mysql":    "SELECT 4711 # \rPLANTED\n+ 4711 --\tPLANTED",
	}
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, fixture.SalesScript, fixture.SalesConfig+harness.KeyEntry("k2", "analyst", ""))
		s.Connect(t, "k2").WantRows(t, oddlySpaced[e.Kind], "[[9422]]")
		if got := s.AuditedCalls(t)[0].SQL; got != "SELECT ? + ?" {
			t.Errorf("the audit log has %q", got)
		}
	})
}
