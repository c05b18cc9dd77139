package engines

import (
	"testing"

	"warehouse-mcp/integration/harness"
)

// The tables mix character sets, as old databases do, and hold what only these servers can.
const legacyTables = `SET sql_mode = '';
CREATE TABLE teams (code varchar(9) COLLATE latin1_bin PRIMARY KEY, title varchar(9) COLLATE utf8mb4_unicode_ci);
INSERT INTO teams VALUES ('é', '日本'), ('É', 'Дом');
CREATE TABLE staff (id int(4) zerofill, team varchar(9) COLLATE utf8mb4_unicode_ci, note text COLLATE latin1_german1_ci,
	nick varchar(9) COLLATE utf8mb3_general_ci, grade enum('low', 'high'), active bit(1), doc json, hired date, seen timestamp NULL,
	quota bigint unsigned, pay double);
INSERT INTO staff VALUES
	(1, 'é', 'Zoë: z@x.io', 'Zo', 'high', 1, '{"to": "Call 415-555-0123"}', '2024-01-31', '2024-01-31 23:30:00', 5, 1e99),
	(2, NULL, repeat('a@b.co ', 600), 'Bo', 'low', 0, NULL, '0000-00-00', '2024-02-01 10:00:00', 18446744073709551615, 1e99),
	(3, NULL, NULL, NULL, 'low', 0, NULL, '2024-00-00', NULL, 0, 2.5), (4, NULL, NULL, NULL, 'low', 0, NULL, NULL, NULL, 0, 1e99),
	(5, NULL, NULL, NULL, 'high', 0, NULL, NULL, NULL, 0, 1e99), (6, NULL, NULL, NULL, 'high', 0, NULL, NULL, NULL, 0, 1e99)`

var legacyConfig = `
datasets:
  - {name: teams, table: teams, primary_key: [code], columns: [code, title]}
  - name: staff
    table: staff
    time_column: seen
    columns: [id, team, {name: note, free_text: true}, {name: nick, pii_when: id = 2}, grade, active, hired, seen, quota, pay,
      {name: said, sql: "JSON_UNQUOTE(JSON_EXTRACT(doc, '$.to'))", free_text: true}, {name: half, sql: 2.5e0 + id - id}]
    references: [{name: teams, dataset: teams, columns: {team: code}}]
    metrics:
      - {name: n, sql: count(*)}
      - {name: hires, sql: count(*), time_column: hired}
      - {name: nicks, sql: "count(DISTINCT nick, grade)"}
      - {name: nicks_ever, of: nicks, window: all}
      - {name: least, sql: min(quota)}
      - {name: most, sql: max(quota)}
      - {name: spread, formula: least - most}
  - {name: grades, summary: {of: staff, by: [grade], person: id, min_group: 3, means: {pay: {step: 1}, half: {step: 1}}}}
roles: [{name: r, datasets: "*"}]
keys:` + harness.KeyEntry("k", "r", "")

func TestPolicyAndMetricsOnMySQLsOwnTypes(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.MariaDBAndMySQL, func(t *testing.T, e harness.Engine) {
		db := e.Load(t, legacyTables)
		db.Env[0] += "&sql_mode=ONLY_FULL_GROUP_BY"
		c := db.Serve(t, legacyConfig).Connect(t, "k")
		for sql, want := range map[string]string{
			"SELECT CONCAT(note, title) FROM staff, teams WHERE id = 1 AND code = 'é'":    `[["Zoë: [email]日本"]]`,
			"SELECT note FROM staff WHERE id = 2":                                         `[["[too long to redact]"]]`,
			"SELECT id FROM staff WHERE nick = 'ZO' AND nick <> 'ZO' COLLATE utf8mb4_bin": "[[1]]",
			"SELECT said FROM staff WHERE id = 1":                                         `[["Call [phone]"]]`,
			"SELECT grade, people, pay > 6e98, half FROM grades ORDER BY grade":           `[["high",3,1,3],["low",3,1,3]]`,
		} {
			c.WantRows(t, sql, want)
		}
		c.WantRows(t, "SELECT nick FROM staff WHERE id = 2", `[["`+harness.Pseudonym("r", "Bo")+`"]]`)
		byMonth, isActive := harness.Args{"time_grain": "month", "since": "2024-01-01"}, harness.Where("active", "=", true)
		for want, request := range map[string]harness.Args{
			`[["2024-01-31T00:00:00Z",1],["2024-02-01T00:00:00Z",1],[null,4]]`: {"time_grain": "day"},
			`[["2024-02-01T00:00:00+01:00",2],[null,4]]`:                       {"time_grain": "month", "time_zone": "Europe/Berlin"},
			`[["2024-01-01",1],[null,5]]`:                                      {"metrics": "hires", "time_grain": "year"},
			`[["2024-01-01T00:00:00Z",1],["2024-02-01T00:00:00Z",2]]`:          byMonth.With(harness.Args{"metrics": "nicks_ever"}),
			`[["-18446744073709551615"]]`:                                      {"metrics": "spread"},
			`[["high",1]]`:                                                     {"dimensions": "grade", "filters": isActive},
			`[[1]]`:                                                            {"filters": harness.Where("note", "ilike", "ZOË%")},
			`[[0]]`:                                                            {"filters": harness.Where("note", "ilike", "%日本%")},
		} {
			if got := c.QueryMetrics(t, staffRequest(request)); string(got.Rows) != want {
				t.Errorf("%v\n got %s\nwant %s", request, got.Rows, want)
			}
		}
		// The join compares in the referring column's wider character set, which ignores case.
		wantNotice(t, "teams.title", c.QueryMetrics(t, staffRequest(harness.Args{"dimensions": "teams.title"})),
			"The key code of dataset teams is not unique")
		for _, search := range [][3]string{
			{"active", "true", "[[1,1]]"}, {"seen", "01T10", `[["2024-02-01T10:00:00Z",1]]`},
			{"id", "2", "[[2,1]]"}, {"grade", "IG", `[["high",3]]`},
		} {
			got := harness.Call[harness.Table](t, c, "warehouse_find_values",
				harness.Args{"dataset": "staff", "column": search[0], "search": search[1]})
			if string(got.Rows) != search[2] {
				t.Errorf("%q gives %s", search, got.Rows)
			}
		}
	})
}
