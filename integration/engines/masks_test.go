package engines

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const (
	staffScript = `CREATE TABLE staff (id INTEGER, name TEXT NOT NULL, phone TEXT, email TEXT NOT NULL, note INTEGER NOT NULL, born DATE,
		seen TIMESTAMP, salary INTEGER, bonus DECIMAL(8, 2), score DOUBLE PRECISION);
	INSERT INTO staff VALUES
		(1, 'Anabel', '415-555-0123', 'Ana@Example.COM', 7, '1990-12-31', '2024-01-31 23:30:00', 59999, 199.99, 0.3),
		(2, 'Bo', '0123', 'bo at home', 8, '1990-01-01', '2024-01-31 22:30:00', 50000, -0.01, 0.39),
		(3, 'Zoë Ž', NULL, 'z@example.com', 9, NULL, NULL, NULL, NULL, NULL)`
	staffConfig = `
calendar: {time_zone: Europe/Berlin}
datasets:
  - name: staff
    table: staff
    columns: [id, name, phone, {name: email, pii: true}, note, born, seen, salary, bonus, score]
    metrics: [{name: n, sql: count(*)}]
roles:
  - name: masked
    datasets: "*"
    masks:
      staff: {%s}
keys:`
	staffMasks = "name: {first: 3}, phone: {last: 4}, email: domain, note: blank, born: year, seen: month, " +
		"salary: {bucket: 10000}, bonus: {bucket: 100}, score: {bucket: 0.1}"
)

func staffPolicy(masks string) string {
	return fmt.Sprintf(staffConfig, masks) + harness.KeyEntry("masked", "masked", "")
}

func TestMasksGiveTheSameValuesOnEachEngineAndBigQuery(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, staffScript, staffPolicy(staffMasks)).Connect(t, "masked")
		c.WantRows(t, "SELECT * FROM staff ORDER BY id", `[[1,"Ana***","***0123","example.com",null,"1990-01-01","2024-02-01",50000,100,0.3],`+
			`[2,"***","***",null,null,"1990-01-01","2024-01-01",50000,-100,0.3],[3,"Zoë***",null,"example.com",null,null,null,null,null,null]]`)
		conditions := map[string]int{
			"salary = 50000": 2, "salary > 50000": 0, "born = '1990-01-01'": 2, "born > '1990-01-01'": 0, "score = 0.3": 2,
			"email IS NULL": 1, "note IS NULL": 3, "phone LIKE '415%'": 0,
		}
		if e.Name != harness.BigQuery.Name { // which compares no number with text
			conditions["salary = '50000' AND bonus = '100' AND score = '0.3'"] = 1
		}
		for condition, want := range conditions {
			c.WantRows(t, "SELECT count(*) FROM staff WHERE "+condition, fmt.Sprintf("[[%d]]", want))
		}
		for column, value := range map[string]any{"seen": "2024-02-01", "bonus": -100, "phone": "***0123", "name": "***"} {
			got := c.QueryMetrics(t, harness.Args{"dataset": "staff", "metrics": "n", "filters": harness.Where(column, "=", value)})
			if string(got.Rows) != "[[1]]" {
				t.Errorf("%s = %v counts %s", column, value, got.Rows)
			}
		}
	})
}

func TestAMaskOnTheWrongTypeSaysWhatToWrite(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		db := e.Load(t, staffScript)
		config := db.ConfigFile(t, staffPolicy("name: year, salary: {last: 4}, born: {bucket: 10}, score: redact"))
		harness.Run(t, db.Env, "", "check", "--config", config).Want(t, 1,
			`config.yaml:12.*the mask year needs a date or timestamp, and name is (?i:text|varchar); write redact, domain, `,
			`the mask \{last: 4\} needs text, and salary is (?i:int|integer); write \{bucket: N\}, pseudonym or blank`,
			`the mask \{bucket: 10\} needs a number, and born is (?i:date); write year, month, `, `the mask redact needs text`)
	})
}

func TestPartOfATextIgnoresCaseWhereItsColumnDoes(t *testing.T) {
	t.Parallel()
	const icu = "CREATE EXTENSION citext; CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
	for _, test := range []struct {
		engine      harness.Engine
		setup, text string
	}{
		{harness.Postgres, icu, "citext"}, {harness.Postgres, icu, "TEXT COLLATE nocase"},
		{harness.DuckDB, "", "TEXT COLLATE nocase"}, {harness.SQLite, "", "TEXT COLLATE nocase"},
		{harness.MariaDB, "", "TEXT COLLATE utf8mb4_unicode_ci"}, {harness.MySQL, "", "TEXT COLLATE utf8mb3_general_ci"},
	} {
		c := test.engine.Serve(t, test.setup+strings.ReplaceAll(staffScript, "TEXT", test.text), staffPolicy(staffMasks)).Connect(t, "masked")
		c.WantRows(t, "SELECT id, name, email FROM staff WHERE name = 'ANA***' AND email = 'EXAMPLE.com'", `[[1,"Ana***","example.com"]]`)
	}
}

// DuckDB drops the failing test where a column's statistics show that the other one holds for no row, or for all.
func TestStatisticsTellNothingOfMaskedValues(t *testing.T) {
	t.Parallel()
	script, _, _ := strings.Cut(staffScript, ",\n\t\t(3,") // with a NULL, no test holds for all rows
	twin := strings.NewReplacer("59999", "50001", "-0.01", "-100", "0.39", "0.31", "1990-12-31", "1990-01-02", "Anabel", "Anab")
	config := strings.Replace(staffPolicy(staffMasks+", twice: {bucket: 200}"), "score]", `score, {name: twice, sql: "bonus * 2"}]`, 1)
	clients := []harness.Client{
		harness.DuckDB.Serve(t, script, config).Connect(t, "masked"),
		harness.DuckDB.Serve(t, twin.Replace(script), config).Connect(t, "masked"),
	}
	for _, test := range []string{
		"salary <= 55000", "bonus >= -100", "twice >= -200", "score <= 0.35", "born <= '1990-06-01'", "name <= 'Anaa'", "length(name) <= 8",
	} {
		for _, condition := range []string{"OR " + test, "AND NOT " + test} {
			arguments := harness.Args{"sql": "SELECT id FROM staff WHERE CAST(phone AS INT) > 0 " + condition}
			_, fails := clients[0].Try(t, "warehouse_run_sql", arguments)
			if _, twinFails := clients[1].Try(t, "warehouse_run_sql", arguments); fails != twinFails {
				t.Errorf("%s fails on only one of the databases", arguments["sql"])
			}
		}
	}
}
