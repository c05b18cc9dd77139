package integration

import "testing"

func TestTheAuditLogReadsBlanksAsTheEngineDoes(t *testing.T) {
	oddlySpaced := map[string]string{
		"postgres": "SELECT 4711 -- PLANTED\r+ 4711",
		"duckdb":   "SELECT\u00a04711 +\u200b4711",
		"sqlite":   "SELECT 4711 -- \rPLANTED\n+ 4711",
	}
	onEachEngine(t, func(t *testing.T, e engine) {
		s := e.serve(t, salesScript, salesConfig+keyEntry("k2", "analyst", ""))
		s.connect(t, "k2").wantRows(t, oddlySpaced[e.name], "[[9422]]")
		if got := s.calls(t)[0].SQL; got != "SELECT ? + ?" {
			t.Errorf("the audit log has %q", got)
		}
	})
}
