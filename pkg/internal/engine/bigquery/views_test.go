package bigquery

import (
	"fmt"
	"net/http"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// declare gives a table of the kind one INT64 column, id. A view has that definition.
func declare(t *testing.T, server *testenv.BigQueryServer, name, kind, definition string) {
	t.Helper()
	server.Declare(t, fmt.Sprintf(`[{"tableReference": {"projectId": %q, "datasetId": %q, "tableId": %q}, "type": %q,
		"view": {"query": %q}, "schema": {"fields": [{"name": "id", "type": "INTEGER"}]}}]`,
		testenv.BigQueryProject, testenv.BigQueryDataset, name, kind, definition))
}

func lookUp(t *testing.T, b *Backend, name string) *schema.Table {
	t.Helper()
	tables, err := b.Tables(t.Context(), [][]string{{name}})
	if err != nil || tables[0] == nil {
		t.Fatalf("%s: got %v, %#v", name, tables, err)
	}
	return tables[0]
}

func TestAViewIsKnownByItsDefinition(t *testing.T) {
	server, b := standIn(t)
	declare(t, server, "inner_view", "VIEW", "SELECT DIV(1, id) AS id FROM "+items+" WHERE id > 1")
	declare(t, server, "outside", "EXTERNAL", "")
	for definition, want := range map[string]struct{ keepsAllRows, singleScan, canFail bool }{
		"SELECT id FROM " + items:                                        {true, true, false},
		"SELECT * FROM `test-project.warehouse.outside`":                 {true, true, false},
		"SELECT id + 1 AS id FROM " + items:                              {true, true, true},
		"SELECT id FROM " + items + " WHERE id > 1":                      {false, true, false},
		"SELECT a.id FROM " + items + " a JOIN " + items + " b ON FALSE": {false, false, false},
		"SELECT id FROM warehouse.inner_view":                            {false, true, true},
		"SELECT id FROM elsewhere.unreadable":                            {false, false, false},
		"SELECT * FROM warehouse.v":                                      {false, false, true},
		"no SQL":                                                         {false, false, true},
	} {
		declare(t, server, "v", "VIEW", definition)
		got := lookUp(t, b, "v")
		if got.KeepsAllRows != want.keepsAllRows || got.SingleScan != want.singleScan || got.Columns[0].Virtual != want.canFail {
			t.Errorf("%s: got %+v", definition, got)
		}
	}
}

func TestNoJobRunsOnATableThatHasChanged(t *testing.T) {
	server, b := standIn(t)
	const plain, filtering = "SELECT id FROM " + items, "SELECT id FROM " + items + " WHERE id > 1"
	for name, change := range map[string][4]string{
		"a table becomes a view":      {"TABLE", "", "VIEW", filtering},
		"a view starts to filter":     {"VIEW", plain, "VIEW", filtering},
		"a view's column can fail":    {"VIEW", plain, "VIEW", "SELECT id + 1 AS id FROM " + items},
		"an external table is a view": {"EXTERNAL", "", "VIEW", filtering},
	} {
		declare(t, server, "v", change[0], change[1])
		query := backendtest.Query(countItems)
		query.Tables = []*schema.Table{lookUp(t, b, "v"), lookUp(t, b, "items")}
		backendtest.WantRows(t, b, query, "[[3]]")
		jobs := len(server.History(t).Jobs)
		declare(t, server, "v", change[2], change[3])
		if failure := backendtest.Fail(t.Context(), t, b, query); !failure.TablesChanged || len(server.History(t).Jobs) > jobs {
			t.Errorf("%s: got %#v", name, failure)
		}
	}

	query := backendtest.Query(countItems)
	query.Tables = []*schema.Table{lookUp(t, b, "items")}
	server.Script(t, script{Faults: faults{{Call: "getTable", Status: http.StatusForbidden, Reason: "quotaExceeded"}}})
	backendtest.WantCode(t, backendtest.Fail(t.Context(), t, b, query), fault.Busy)
}
