package mysql

import (
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
)

// MariaDB keeps a statement's warnings until the next that reads a table.
func TestOneCallersWarningDoesNotRefuseTheNext(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "CREATE TABLE t (n int)")
		next := repeated(backendtest.Query("SELECT concat('a', 'b')"))
		for range 2 { // the second goes as text
			cut := backendtest.Fail(t.Context(), t, d, backendtest.Query("SELECT length(repeat('x', 2000000000))"))
			backendtest.WantCode(t, cut, fault.TooExpensive)
			backendtest.WantRows(t, d, next, `[["ab"]]`)
		}
	})
}
