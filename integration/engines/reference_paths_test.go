package engines

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

// chinookCopy is Chinook in one engine, under config/chinook.yaml.
type chinookCopy struct {
	db     *harness.DirectConn
	server *harness.Gateway
	// spell turns the Postgres script's names into this copy's.
	spell func(string) string
	// quarter is plain SQL for the start of an invoice's quarter.
	quarter string
}

func TestChinookPathsOnPostgres(t *testing.T) {
	t.Parallel()
	_, reader := harness.PostgresDatabase(t, fixture.ChinookScript(t))
	db := harness.OpenDirect(t, "pgx", reader)
	defer db.Close()
	config := harness.WriteFile(t, "chinook.yaml", "extends: "+harness.ExampleConfig("chinook.yaml")+fixture.ChinookKeys)
	chinookCopy{db, harness.Serve(t, config, "WAREHOUSE_MCP_POSTGRES_DSN="+reader), strings.Clone,
		"date_trunc('quarter', i.invoice_date)"}.test(t)
}

func TestChinookPathsOnSQLite(t *testing.T) {
	t.Parallel()
	file := harness.WriteFile(t, "chinook.sqlite", harness.ReadFile(testenv.Data(t, "chinook/chinook.sqlite")))
	db := harness.OpenDirect(t, "sqlite3", file)
	defer db.Close()
	spell := strings.NewReplacer("invoice_lines", "invoice_lines", "invoice_line_id", "InvoiceLineId", "invoice_line", "InvoiceLine",
		"invoice_id", "InvoiceId", "invoice_date", "InvoiceDate", "customer_id", "CustomerId", "track_id", "TrackId", "genre_id", "GenreId",
		"employee_id", "EmployeeId", "support_rep_id", "SupportRepId", "reports_to", "ReportsTo", "unit_price", "UnitPrice",
		"first_name", "FirstName", "last_name", "LastName", "billing_country", "BillingCountry").Replace
	base := harness.WriteFile(t, "base.yaml", spell(harness.ReadFile(harness.ExampleConfig("chinook.yaml"))))
	config := harness.WriteFile(t, "chinook.yaml", "extends: "+base+"\nconnection: {kind: sqlite, path: "+file+"}"+fixture.ChinookKeys)
	const quarter = "printf('%s-%02d-01T00:00:00', strftime('%Y', i.invoice_date), (strftime('%m', i.invoice_date) - 1) / 3 * 3 + 1)"
	chinookCopy{db, harness.Serve(t, config), spell, quarter}.test(t)
}

// wantRevenue compares the revenue of invoice lines with plain SQL on the raw tables.
func (m chinookCopy) wantRevenue(t *testing.T, c harness.Client, request harness.Args, groups, where, rest string) {
	t.Helper()
	request["dataset"], request["metrics"], request["limit"] = "invoice_lines", "revenue", 500
	var spelled harness.Args
	if err := json.Unmarshal([]byte(m.spell(string(harness.Must(json.Marshal(request))))), &spelled); err != nil {
		t.Fatal(err)
	}
	got := c.QueryMetrics(t, spelled)
	want := m.db.Ask(t, m.spell(`SELECT `+groups+`, sum(l.unit_price * l.quantity) FROM invoice_line l
		JOIN invoice i USING (invoice_id) JOIN customer c USING (customer_id) JOIN track t USING (track_id) JOIN genre g USING (genre_id)
		WHERE `+where+` GROUP BY `+groups+" "+rest))
	want.Columns = got.Columns
	if difference := want.Differs(got, strings.Contains(rest, "ORDER")); difference != "" || got.Truncated || got.RowCount == 0 {
		t.Errorf("%v: %d rows; %s", request, got.RowCount, difference)
	}
	c.WantRows(t, got.SQL, string(got.Rows))
}

func (m chinookCopy) test(t *testing.T) {
	staff, partner, desk := m.server.Connect(t, "staff"), m.server.Connect(t, "europe"), m.server.Connect(t, "desk")
	for c, visible := range map[harness.Client]string{staff: "1 = 1", partner: "c.country IN ('Germany', 'France')"} {
		m.wantRevenue(t, c, harness.Args{"dimensions": "track.genre.name", "time_grain": "quarter"}, m.quarter+", g.name", visible, "")
		m.wantRevenue(t, c, harness.Args{"dimensions": "invoice.customer.country"}, "c.country", visible, "")
		// Both datasets have a unit_price, and both joined ones a name.
		m.wantRevenue(t, c, harness.Args{"dimensions": []string{"unit_price", "track.unit_price", "track.genre.name", "track.name"},
			"filters": harness.Where("track.genre.name", "like", "B%")},
			"l.unit_price, t.unit_price, g.name, t.name", visible+" AND g.name LIKE 'B%'", "")
		m.wantRevenue(t, c,
			harness.Args{"dimensions": "track.genre.name", "since": "2022-01-01", "until": "2024-07-01", "order_by": "track.genre.name",
				"filters": append(harness.Where("invoice.customer.country", "in", []string{"Germany", "Brazil"}), harness.Where("lines", ">=", 5)...)},
			"g.name", visible+" AND c.country IN ('Germany', 'Brazil') AND i.invoice_date >= '2022-01-01' AND i.invoice_date < '2024-07-01'",
			"HAVING count(*) >= 5 ORDER BY 1 DESC")
	}

	got := partner.QueryMetrics(t,
		harness.Args{"dataset": "invoice_lines", "metrics": "lines", "dimensions": "track.genre.name", "time_grain": "year",
			"filters": harness.Where("invoice.customer.country", "=", "Brazil")})
	calls := m.server.AuditedCalls(t)
	line := calls[len(calls)-1]
	if !slices.Equal(line.Datasets, []string{"customers", "genres", "invoice_lines", "invoices", "tracks"}) ||
		strings.Contains(line.SQL, "Brazil") {
		t.Errorf("the audit line is %+v", line)
	}
	if got.RowCount != 0 || !slices.Equal(got.Columns, []string{"period", "track.genre.name", "lines"}) {
		t.Errorf("the partner's view of Brazil is %+v", got)
	}

	got = staff.QueryMetrics(t,
		harness.Args{"dataset": "employees", "metrics": "employees", "dimensions": []string{"manager.title", "manager.manager.title"}})
	const byManager = `[["Sales Manager","General Manager",3],["General Manager",null,2],["IT Manager","General Manager",2],[null,null,1]]`
	if string(got.Rows) != byManager {
		t.Errorf("employees by manager: %s", got.Rows)
	}
	got = staff.QueryMetrics(t,
		harness.Args{"dataset": "invoice_lines", "metrics": "lines", "dimensions": m.spell("invoice.customer.support_rep.manager.last_name")})
	if want := fmt.Sprintf("[[%q,2240]]", harness.Pseudonym("analyst", "Edwards")); string(got.Rows) != want {
		t.Errorf("a personal column four hops away: %s", got.Rows)
	}

	for _, test := range []struct {
		as         harness.Client
		path, hint string
	}{
		{staff, "invoice.custmer.country", `did you mean "invoice.customer.country"?`},
		{staff, "invoce.customer.country", `did you mean "invoice.customer.country"?`},
		{staff, "genre.name", `did you mean "track.genre.name"?`},
		{staff, "contry", `did you mean "invoice.customer.country"?`},
		{staff, "invoice.customer.compani", `did you mean "invoice.customer.company"?`},
		{staff, "track.genre", `as in "track.genre.` + m.spell("genre_id")},
		{staff, "revenu", `did you mean "revenue"?`},
		{staff, "revenue", "that is a metric"},
		{staff, "invoice.customer.support_rep." + strings.Repeat("manager.", 30) + "title", "more than 20 references"},
		{partner, "invoice.customer.support_rep.title", "describe the dataset"},
		{partner, "invoice.customer.company", `there is no column "company"`},
	} {
		text := test.as.WantRefusal(t, "warehouse_query_metrics",
			harness.Args{"dataset": "invoice_lines", "metrics": "lines", "dimensions": test.path}, "invalid_argument")
		if !strings.Contains(text, test.hint) || test.as == partner && strings.Contains(text, "customer.company") {
			t.Errorf("%s gives %q, want %q", test.path, text, test.hint)
		}
	}

	for _, test := range []struct {
		as            harness.Client
		dataset, want string
	}{
		{staff, "invoice_lines", "invoice track invoice.customer track.genre invoice.customer.support_rep invoice.customer.support_rep.manager"},
		{partner, "invoice_lines", "invoice track invoice.customer track.genre"},
		{desk, "invoices", "customer"},
	} {
		var paths []string
		for _, path := range harness.Call[describedPaths](t, test.as, "warehouse_describe_dataset", harness.Args{"dataset": test.dataset}).Paths {
			paths = append(paths, path.Path)
			for _, column := range path.Columns {
				test.as.QueryMetrics(t, harness.Args{"dataset": test.dataset, "metrics": "revenue", "dimensions": path.Path + "." + column, "limit": 1})
			}
		}
		if got := strings.Join(paths, " "); got != test.want {
			t.Errorf("the paths from %s are %s, want %s", test.dataset, got, test.want)
		}
	}
}

type describedPaths struct {
	Paths []struct {
		Path    string
		Columns []string
	}
	TimeColumn string `json:"time_column"`
	Notice     string
}

const depotScript = `
CREATE TABLE depots (region text, code int, opened date, weight int, manager text);
INSERT INTO depots VALUES ('EU', 1, '2020-01-01', 100, 'ada'), ('EU', 2, '2021-01-01', 200, 'bob'), ('US', 1, '2022-01-01', 300, 'cy');
CREATE TABLE parcels (id int, region text, origin int, target int, weight int, depot_weight int);
INSERT INTO parcels VALUES (1, 'EU', 1, 2, 1, 0), (2, 'EU', 2, 1, 2, 0), (3, 'US', 1, 1, 4, 0), (4, 'US', 9, NULL, 8, 0)`

var depotConfig = `
datasets:
  - {name: depots, table: depots, primary_key: [region, code], columns: [region, code, opened, weight, {name: manager, pii: true}]}
  - name: parcels
    table: parcels
    time_column: depot.opened
    columns: [id, region, origin, target, weight, depot_weight]
    metrics: [{name: kg, sql: sum(weight + depot_weight)}]
    references:
      - {name: depot, dataset: depots, columns: {region: region, origin: code}}
      - {name: target, dataset: depots, columns: {region: region, target: code}}
roles:
  - {name: all, datasets: "*"}
  - {name: eu_depots, datasets: "*", row_filters: {parcels: true, depots: "region = 'EU'"}}
  - {name: no_depots, datasets: [parcels]}
  - {name: no_origin, datasets: "*", hidden_columns: {parcels: [origin]}}
keys:` + harness.KeyEntry("all", "all", "") + harness.KeyEntry("eu", "eu_depots", "") + harness.KeyEntry("none", "no_depots", "") +
	harness.KeyEntry("hidden", "no_origin", "")

func TestPathsKeepEachDatasetsPolicy(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, depotScript, depotConfig)
		for _, test := range []struct {
			key     string
			request harness.Args
			want    string
		}{
			{"all", harness.Args{"dimensions": []string{"depot.weight", "target.weight"}}, `[[null,null,8],[300,300,4],[200,100,2],[100,200,1]]`},
			{"all", harness.Args{"time_grain": "year", "since": "2021-01-01"}, `[["2021-01-01",2],["2022-01-01",4]]`},
			{"all", harness.Args{"filters": harness.Where("depot.manager", "=", harness.Pseudonym("all", "ada"))}, `[[1]]`},
			// A depot that the role cannot see is like one that does not exist.
			{"eu", harness.Args{"dimensions": "depot.weight"}, `[[null,12],[200,2],[100,1]]`},
			{"eu", harness.Args{"filters": harness.Where("depot.weight", ">", 200)}, `[[null]]`},
			{"hidden", harness.Args{"dimensions": "target.code"}, `[[null,8],[1,6],[2,1]]`},
		} {
			test.request["dataset"], test.request["metrics"] = "parcels", "kg"
			if got := s.Connect(t, test.key).QueryMetrics(t, test.request); string(got.Rows) != test.want {
				t.Errorf("%s: %v\n got %s\nwant %s", test.key, test.request, got.Rows, test.want)
			}
		}
		for key, paths := range map[string]int{"none": 0, "hidden": 1} {
			c := s.Connect(t, key)
			c.WantRefusal(t, "warehouse_query_metrics", harness.Args{"dataset": "parcels", "metrics": "kg", "dimensions": "depot.weight"},
				`invalid_argument: there is no column "depot.weight"`)
			c.WantRefusal(t, "warehouse_query_metrics", harness.Args{"dataset": "parcels", "metrics": "kg", "since": "2021-01-01"},
				"invalid_argument: dataset parcels has no time_column")
			d := harness.Call[describedPaths](t, c, "warehouse_describe_dataset", harness.Args{"dataset": "parcels"})
			if len(d.Paths) != paths || d.TimeColumn != "" {
				t.Errorf("%s is told %+v", key, d)
			}
		}
	})
}

func TestLargeCatalogsStayWithinTheCap(t *testing.T) {
	t.Parallel()
	const datasets, sizeCap = 2000, 4000
	var config strings.Builder
	var names []string
	fmt.Fprintf(&config, "limits: {max_result_chars: %d, requests_per_minute: 100000, timeout_s: 300}\n"+
		"roles: [{name: r, datasets: '*'}]\nkeys:%s\ndatasets:\n", sizeCap, harness.KeyEntry("k", "r", ""))
	for i := range datasets {
		names = append(names, fmt.Sprintf("d%04d", i))
		fmt.Fprintf(&config, "  - {name: d%04d, table: t, primary_key: [id], columns: [id], description: 'Größe \"%d\" shelf%d.', references: [",
			i, i, i%500)
		for hop := 1; hop <= 3; hop++ {
			fmt.Fprintf(&config, "{name: r%d, dataset: d%04d, columns: {id: id}}, ", hop, (i+hop)%datasets)
		}
		config.WriteString("]}\n")
	}
	db := harness.Postgres.Load(t, "CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
	for toolset, tool := range map[string]string{"warehouse": "warehouse_list_datasets", "tables": "list_tables"} {
		c := harness.Serve(t, db.ConfigFile(t, "toolset: "+toolset+"\n"+config.String()), db.Env...).Connect(t, "k")
		within := func(tool string, arguments harness.Args, reply any) {
			text, refused := c.Try(t, tool, arguments)
			if size := utf8.RuneCountInString(text); refused || size > sizeCap || json.Unmarshal([]byte(text), reply) != nil {
				t.Fatalf("%s %v gives %d characters: %.200s", tool, arguments, size, text)
			}
		}
		for search, want := range map[string][]string{"": names, "GRÖßE shelf7.": {"d0007", "d0507", "d1007", "d1507"}, "d01": names[100:200],
			"nothing": nil} {
			var listed []string
			for cursor := ""; ; {
				var page struct {
					Datasets, Tables []struct{ Name string }
					NextCursor       string `json:"next_cursor"`
				}
				within(tool, harness.Args{"search": search, "cursor": cursor}, &page)
				for _, entry := range append(page.Datasets, page.Tables...) {
					listed = append(listed, entry.Name)
				}
				cursor = page.NextCursor
				if cursor == "" {
					break
				}
			}
			if !reflect.DeepEqual(listed, want) {
				t.Errorf("%s with %q lists %d, want %d", tool, search, len(listed), len(want))
			}
		}
		c.WantRefusal(t, tool, harness.Args{"cursor": "d9999"}, "invalid_argument: cursor")
		if toolset == "warehouse" {
			var d describedPaths
			within("warehouse_describe_dataset", harness.Args{"dataset": "d0000"}, &d)
			if len(d.Paths) < 12 || !strings.Contains(d.Notice, "More paths") {
				t.Errorf("a dense graph gives %+v", d)
			}
			c.WantRefusal(t, "warehouse_describe_dataset", harness.Args{"dataset": "dd1234"},
				`unknown_dataset: there is no dataset "dd1234"; did you mean "d1234"?`)
		}
	}
}
