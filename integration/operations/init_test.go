package operations

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
)

// draftConfig is what init wrote.
type draftConfig struct {
	*config.Config
	text, path string
	env        []string
}

func runInit(t *testing.T, env []string, flags ...string) draftConfig {
	t.Helper()
	d := draftConfig{env: env, text: harness.Run(t, env, "", append([]string{"init"}, flags...)...).Want(t, 0).Stdout}
	d.path = harness.WriteFile(t, "drafted.yaml", d.text)
	var err error
	if d.Config, err = config.Load(d.path, func(string) string { return "" }); err != nil {
		t.Fatalf("%v\n%s", err, d.text)
	}
	return d
}

// initFrom runs init on a script in a new database.
func initFrom(t *testing.T, e harness.Engine, script string) draftConfig {
	t.Helper()
	return initOn(t, e.Load(t, script))
}

func initOn(t *testing.T, db harness.Database, flags ...string) draftConfig {
	t.Helper()
	return runInit(t, db.Env, append(initArguments(db)[1:], flags...)...)
}

func initArguments(db harness.Database) []string {
	if db.File != "" {
		return []string{"init", "--" + db.Engine.Name, db.File}
	}
	return []string{"init", "--" + db.Engine.Kind + "-dsn-env", "TEST_DSN"}
}

// serveAll reads every dataset, metric and reference of the unedited file. It
// returns a client, and all the rows that came back.
func (d draftConfig) serveAll(t *testing.T) (c harness.Client, rows string) {
	t.Helper()
	harness.Run(t, d.env, "", "check", "--config", d.path).Want(t, 0)
	c = harness.ConnectStdio(t, d.env, "--config", d.path)
	for _, dataset := range d.Datasets {
		rows += string(harness.Call[struct {
			Rows json.RawMessage `json:"sample_rows"`
		}](t, c, "warehouse_describe_dataset", harness.Args{"dataset": dataset.Name}).Rows)
		var metrics, paths []string
		for _, metric := range dataset.Metrics {
			metrics = append(metrics, metric.Name)
		}
		for _, reference := range dataset.References {
			paths = append(paths, reference.Name+"."+d.dataset(t, reference.Dataset).PrimaryKey[0])
		}
		request := harness.Args{"dataset": dataset.Name, "metrics": metrics, "dimensions": paths}
		if dataset.TimeColumn != "" {
			request["time_grain"] = "year"
		}
		rows += string(c.QueryMetrics(t, request).Rows)
	}
	return c, rows
}

func (d draftConfig) dataset(t *testing.T, name string) config.Dataset {
	t.Helper()
	at := slices.IndexFunc(d.Datasets, func(dataset config.Dataset) bool { return dataset.Name == name })
	if at < 0 {
		t.Fatalf("no dataset %s in:\n%s", name, d.text)
	}
	return d.Datasets[at]
}

// wantMarks takes lists of dataset.column, in which case and _ do not count.
func (d draftConfig) wantMarks(t *testing.T, pii, readable string) {
	t.Helper()
	plain := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "") }
	marks := map[string]string{}
	for _, dataset := range d.Datasets {
		for _, column := range dataset.Columns {
			marks[plain(dataset.Name+"."+column.Name)] = fmt.Sprintf("pii %t, free_text %t", column.PII, column.FreeText)
		}
	}
	for i, list := range []string{pii, readable} {
		for name := range strings.FieldsSeq(list) {
			if got := marks[plain(name)]; got != fmt.Sprintf("pii %t, free_text false", i == 0) {
				t.Errorf("%s has %q", name, got)
			}
		}
	}
}

func wantNone(t *testing.T, text string, values ...string) {
	t.Helper()
	for _, value := range values {
		if strings.Contains(text, value) {
			t.Errorf("%q is in:\n%.3000s", value, text)
		}
	}
}

func TestInitOnChinook(t *testing.T) {
	t.Parallel()
	for name, draft := range map[string]func(*testing.T) draftConfig{
		"postgres": func(t *testing.T) draftConfig {
			return initFrom(t, harness.Postgres, fixture.ChinookScript(t))
		},
		"sqlite": func(t *testing.T) draftConfig {
			return runInit(t, nil, "--sqlite", testenv.Data(t, "chinook/chinook.sqlite"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := draft(t)
			d.wantMarks(t, `customer.firstname customer.lastname customer.email customer.phone customer.fax customer.address
				employee.firstname employee.lastname employee.email employee.phone employee.address employee.birthdate invoice.billingaddress`,
				"customer.country customer.city invoice.billingcountry invoice.total track.name genre.name artist.name album.title employee.title")
			c, rows := d.serveAll(t)
			wantNone(t, d.text+rows, "Gonçalves", "luisg@", "Faria Lima", "Edwards", "127.0.0.1")
			lines := d.Datasets[slices.IndexFunc(d.Datasets, func(dataset config.Dataset) bool { return strings.HasSuffix(dataset.Name, "line") })]
			request := harness.Args{"dataset": lines.Name, "metrics": []string{"total_value"},
				"dimensions": []string{"track.genre.name"}, "limit": 1}
			if name == "sqlite" {
				request["dimensions"] = []string{"track.genre.Name"}
			}
			if got := string(c.QueryMetrics(t, request).Rows); !regexp.MustCompile(`^\[\["Rock",826\.6[45]`).MatchString(got) {
				t.Errorf("the best genre is %s", got)
			}
			harness.Run(t, d.env, "", "query", "--config", d.path, "--format", "csv",
				"SELECT Country, count(DISTINCT Email) FROM Customer GROUP BY 1 ORDER BY 2 DESC LIMIT 1").Want(t, 0, "USA,13")
			harness.Run(t, d.env, "", "scan", "--config", d.path).Want(t, 0, "11 datasets: 0 findings")
		})
	}
}

func TestInitOnSQLEval(t *testing.T) {
	t.Parallel()
	for name, marks := range map[string][2]string{
		"academic": {"author.name", "journal.name organization.name"},
		"advising": {"student.firstname student.lastname instructor.name instructor.uniqname", "course.name program.name"},
		"atis":     {"", "airline.airline_name city.city_name flight.flight_number"},
		"broker": {"sbcustomer.sbcustname sbcustomer.sbcustemail sbcustomer.sbcustphone",
			"sbticker.sbtickername sbcustomer.sbcustcountry"},
		"car_dealership": {"customers.last_name customers.address salespersons.phone", "cars.make customers.state"},
		"derm_treatment": {"patients.date_of_birth patients.addr_street doctors.last_name", "drugs.drug_name patients.addr_city"},
		"ewallet":        {"users.username merchants.contact_name user_setting_snapshot.api_key", "merchants.name users.country"},
		"geography":      {"", "river.river_name lake.lake_name state.state_name"},
		"restaurants":    {"location.street_name", "restaurant.name restaurant.food_type"},
		"scholar":        {"author.authorname", "venue.venuename journal.journalname"},
		"yelp":           {"users.name", "business.name category.category_name"},
	} {
		t.Run(name, func(t *testing.T) {
			d := initFrom(t, harness.Postgres, fixture.SQLEvalScript(t, name))
			d.wantMarks(t, marks[0], marks[1])
			d.serveAll(t)
		})
	}
}

const awkwardNames = `
CREATE TABLE "Order" ("select" int PRIMARY KEY, "no" text, "null" int, "a ""b"" 'c'" text, "${HOME}" text, "x: #y, {z}" text, " pad " date,
  "Größe" int, "_gw_1" text, "line` + "\n" +
	`break" text, "1e3" int, "back\slash" text, "a.b" int, row_count int, "Total ${X}" int, "*" int, "<<" int);
INSERT INTO "Order" ("select", "no", "_gw_1", "line` + "\n" + `break", "Total ${X}") VALUES (1, 'n', 'kept@example.com', 'broken', 5);
CREATE TABLE "a b" (id int); CREATE TABLE "a-b" (id int); CREATE TABLE a_b (own int); CREATE TABLE "_gw_1" (id int);
CREATE TABLE "2024.sales ""${Q}""" (amount int); CREATE TABLE "顧客" ("氏名" text); CREATE TABLE "null" ("null" int PRIMARY KEY);
CREATE TABLE "tab	bed" (id int); CREATE TABLE amount (amount int);
CREATE TABLE people (email text PRIMARY KEY, badge int UNIQUE, surname text, boss text REFERENCES people (email));
CREATE TABLE pairs ("${A}" int, "<<" int, PRIMARY KEY ("${A}", "<<"));
CREATE TABLE visits (who text REFERENCES people (email), badge int REFERENCES people (badge), "${A}" int, "<<" int,
  "no" int REFERENCES "null" ("null"),
  FOREIGN KEY ("${A}", "<<") REFERENCES pairs ("${A}", "<<"));
INSERT INTO people VALUES ('zed@example.com', 7, 'Quux', NULL), ('b@example.com', 8, 'Xyzzy', NULL), ('c@example.com', 9, 'Plugh', NULL);
CREATE VIEW renamed AS SELECT surname AS c1 FROM people`

func TestInitOnAwkwardNames(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		d := initFrom(t, e, awkwardNames)
		d.wantMarks(t, "people.email people.boss visits.who renamed.c1 order.gw_1 顧客.氏名", "a_b.own a_b_2.id a_b_3.id gw_1.id visits.badge")
		c, rows := d.serveAll(t)
		wantNone(t, d.text+rows, "example.com", "Quux")
		c.WantRows(t, `SELECT * FROM "order"`, `[[1,"n",null,null,null,null,null,null,"`+harness.Pseudonym("analyst", "kept@example.com")+
			`","broken",null,null,null,null,5,null,null]]`)
		if got := len(d.dataset(t, "visits").References); got != 3 || len(d.Datasets) != 13 {
			t.Errorf("%d datasets, and visits has %d references", len(d.Datasets), got)
		}
		for _, note := range []string{"does not lead to a primary key", "its name has a control character", "It has no rows"} {
			if !strings.Contains(d.text, note) {
				t.Errorf("no comment says %q:\n%s", note, d.text)
			}
		}
	})
}

func TestInitKeepsSchemasAndComments(t *testing.T) {
	t.Parallel()
	const comment = "First: \"line\" # ${HOME}\r\n\tsecond \\ line\u2028\u0085 é 😀"
	for _, e := range []harness.Engine{harness.Postgres, harness.DuckDB} {
		t.Run(e.Name, func(t *testing.T) {
			d := initFrom(t, e, `CREATE SCHEMA "Old"; CREATE TABLE "Old".items (old int); CREATE SCHEMA live;
				CREATE TABLE live.items (updated_at date, created_at date, tags text[], doc json);
				INSERT INTO live.items VALUES (NULL, NULL, ARRAY['a@example.com'], '{"surname": "Quux"}');
				COMMENT ON TABLE live.items IS '`+comment+`'; COMMENT ON COLUMN live.items.doc IS '`+comment+`'`)
			d.wantMarks(t, "live_items.tags live_items.doc", "old_items.old")
			items := d.dataset(t, "live_items")
			if items.Description != comment || items.Columns[3].Description != comment || items.TimeColumn != "created_at" {
				t.Errorf("got %+v", items)
			}
			_, rows := d.serveAll(t)
			wantNone(t, rows, "Quux")
		})
	}
}

func TestInitProtectsWhatItCannotSample(t *testing.T) {
	t.Parallel()
	d := initFrom(t, harness.Postgres, `CREATE TABLE raw (v text); INSERT INTO raw VALUES ('s3cret-value');
		CREATE VIEW failing AS SELECT v::int::text AS parsed, ARRAY[v] AS list FROM raw`)
	d.wantMarks(t, "failing.list failing.parsed", "raw.v")
	wantNone(t, d.text, "s3cret-value")
	harness.Run(t, d.env, "", "check", "--config", d.path).Want(t, 0)
	opened := harness.WriteFile(t, "opened.yaml", strings.Replace(d.text, "{name: parsed, pii: true}", "parsed", 1))
	scanned := harness.Run(t, d.env, "", "scan", "--config", opened).Want(t, 1, "failing: not scanned: query_failed", "incomplete")
	wantNone(t, scanned.Stdout, "s3cret-value")
}

func TestInitAndScanOnBigQuery(t *testing.T) {
	t.Parallel()
	server := testenv.BigQuery(t)
	server.Exec(t, `CREATE TABLE Members (id INT64, c1 STRING, country STRING, home STRUCT<phone STRING>, joined TIMESTAMP, page STRING);
		INSERT INTO Members VALUES (1, 'quentin.quux@example.com', 'FR', STRUCT('x'), '2024-01-02', '/quentin_quux'),
			(2, 'b@example.com', 'DE', NULL, NULL, '/');
		CREATE TABLE amount (amount INT64); INSERT INTO amount VALUES (3), (4), (5);
		CREATE TABLE huge (anything STRING)`)
	server.Script(t, testenv.BigQueryScript{Estimates: map[string]int64{"huge": 50_000_001}})
	d := runInit(t, nil, "--bigquery", testenv.BigQueryProject+"."+testenv.BigQueryDataset, "--bigquery-endpoint", server.URL,
		"--bigquery-max-bytes", "50000000")
	d.wantMarks(t, "members.c1 members.home", "members.country huge.anything")
	harness.Run(t, nil, "", "scan", "--config", d.path).Want(t, 1, "members.page: gives away c1 in 1 of 2", "huge: not scanned: too_expensive")
	harness.Run(t, nil, "", "scan", "--config", d.path, "--rows", "2", "--ignore", "huge", "--ignore", "members").
		Want(t, 0, "Sampled [12] rows? of 1 dataset")
	jobs := server.History(t).Jobs
	if len(jobs) == 0 || slices.ContainsFunc(jobs, func(job testenv.BigQueryJob) bool {
		return job.MaxBytesBilled != 50_000_000 || strings.Contains(job.SQL, "huge")
	}) {
		t.Errorf("the jobs were %+v", jobs)
	}
	server.Script(t, testenv.BigQueryScript{})
	_, rows := d.serveAll(t)
	wantNone(t, d.text+rows, "example.com")
}

func TestInitFailuresNameTheCause(t *testing.T) {
	t.Parallel()
	const dsn = "postgres://reader:hunter2@127.0.0.1/shop"
	absent := filepath.Join(t.TempDir(), "absent.db")
	for want, flags := range map[string][]string{
		"exactly one of":              {"--sqlite", "a", "--duckdb", "b"},
		"never the connection string": {"--postgres-dsn-env", dsn},
		"takes no arguments":          {dsn},
		"UNSET is not set":            {"--postgres-dsn-env", "UNSET"},
		"need --bigquery":             {"--sqlite", "a", "--bigquery-max-bytes", "5"},
		"cannot read the database":    {"--duckdb", absent},
		`absent\.db`:                  {"--sqlite", absent},
		"not a (SQLite )?database":    {"--sqlite", harness.WriteFile(t, "notes.txt", strings.Repeat("text ", 100))},
		"there is no table or view":   {"--duckdb", harness.DuckDBFile(t, "CREATE SCHEMA empty")},
	} {
		got := harness.Run(t, nil, "", append([]string{"init"}, flags...)...).Want(t, 1, want)
		if got.Stdout != "" || strings.Contains(got.Stderr, "hunter2") {
			t.Errorf("%v wrote %+v", flags, got)
		}
	}
	if _, err := os.Stat(absent); err == nil {
		t.Error("init made the file that it was to read")
	}
}

func TestInitOnBigQueryTablesThatNoQueryMaySample(t *testing.T) {
	t.Parallel()
	standIn := testenv.BigQuery(t)
	standIn.Exec(t, `CREATE TABLE huge (id INT64, c1 STRING, country STRING); INSERT INTO huge VALUES (1, 'quentin.quux@example.com', 'FR');
		CREATE TABLE daily AS SELECT * FROM huge; CREATE VIEW wide AS SELECT c1, country, c1 AS notes FROM huge`)
	standIn.Script(t, testenv.BigQueryScript{
		Estimates: map[string]int64{"huge": 5e12, "wide": 5e12},
		Faults: []testenv.BigQueryFault{{Call: "dryRun", SQL: "daily", Status: http.StatusBadRequest, Reason: "invalidQuery",
			Message: "Cannot query over table 'daily' without a filter over column(s) 'day' that can be used for partition elimination"}},
	})
	d := runInit(t, nil, "--bigquery", testenv.BigQueryProject+"."+testenv.BigQueryDataset, "--bigquery-endpoint", standIn.URL)
	d.wantMarks(t, "huge.c1 daily.c1 wide.c1 wide.country wide.notes", "huge.country daily.country")
	if jobs := standIn.History(t).Jobs; len(jobs) > 0 || strings.Count(d.text, "it is not known what its text holds") != 1 {
		t.Errorf("after the jobs %+v the draft is\n%s", jobs, d.text)
	}
}
