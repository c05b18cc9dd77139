package engines

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

// rowFilterCases tries each condition as a role's row filter on one dataset, whose only visible column is id.
type rowFilterCases struct {
	dataset string
	// attributes are those of every key.
	attributes string
	// cases holds a condition, and the ids that it admits.
	cases [][2]string
}

// policy gives a role and a key for each case, as the YAML of list items.
func (f rowFilterCases) policy() (roles, keys string) {
	for i, c := range f.cases {
		name := fmt.Sprint("r", i)
		roles += fmt.Sprintf("\n  - {name: %s, datasets: [%s], row_filters: {%[2]s: %[3]q}}", name, f.dataset, c[0])
		keys += harness.KeyEntry(name, name, "attributes: "+f.attributes)
	}
	return roles, keys
}

func (f rowFilterCases) check(t *testing.T, s *harness.Gateway) {
	t.Helper()
	for i, c := range f.cases {
		rows := string(s.Connect(t, fmt.Sprint("r", i)).RunSQL(t, "SELECT * FROM "+f.dataset+" ORDER BY id").Rows)
		if got := strings.NewReplacer("[", "", "]", "").Replace(rows); got != c[1] {
			t.Errorf("%s admits %q, want %q", c[0], got, c[1])
		}
	}
}

func TestConditionsMeanTheSameOnEveryEngine(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), checkConditions)
}

func TestBigQueryConditions(t *testing.T) {
	t.Parallel()
	checkConditions(t, harness.BigQuery)
}

// mindCase starts a script whose text must compare alike on every engine.
var mindCase = map[string]string{"mysql": "ALTER DATABASE COLLATE utf8mb4_bin;"}

func checkConditions(t *testing.T, e harness.Engine) {
	filters := rowFilterCases{"people", `{id: 2, regions: [EU, UK], nothing: [], quote: "' OR 1=1 --"}`, conditionCases}
	roles, keys := filters.policy()
	filters.check(t, e.Serve(t, mindCase[e.Kind]+fixture.PeopleScript, `
datasets:
  - {name: people, table: people, columns: [id, {name: net, sql: pay - tax, conditions_only: true}]}
  - {name: visits, table: visits, columns: [person_id]}
roles:`+roles+"\nkeys:"+keys))
}

// conditionCases gives the ids that each row filter admits, on every engine.
var conditionCases = [][2]string{
	{`"Größe" > 165`, "1,2"},
	{`"region" <> 'EU'`, "2,3"},
	{`name = 'O''Brien'`, "1"},
	{`name = 'a\b'`, "2"},
	{`name LIKE 'a\%'`, "2"},
	{`name LIKE 'a_b'`, "2,4"},
	{`region LIKE 'E%'`, "1"},
	{`region NOT LIKE 'E%'`, "2,3"},
	{`born BETWEEN '1990-01-31' AND '1991-02-28'`, "1,2"},
	{`born < '1991-02-28 12:00'`, "1,2"},
	{`kind IS NULL OR NOT kind IN (1, 2)`, "3,4"},
	{`kind > 1.5 AND pay <= 200`, "2"},
	{`active`, "1,4"},
	{`NOT active`, "2"},
	{`false`, ""},
	{`net > 200`, "3,4"},
	{`id = :id`, "2"},
	{`name = :quote`, ""},
	{`region IN ::regions`, "1,3"},
	{`region NOT IN ::regions`, "2"},
	{`region NOT IN ::nothing`, ""},
	{`NOT (region IN ::nothing) OR id = 1`, ""},
	{`:id = 2 AND id < 3`, "1,2"},
	{`id IN (SELECT person_id FROM visits WHERE site = 'app')`, "2,3"},
	{`id NOT IN (SELECT person_id FROM visits)`, "4"},
	// Row 3 has no kind, and these hold whatever it might be.
	{`kind NOT IN (SELECT person_id FROM visits WHERE site = 'none')`, "1,2,3,4"},
	{`3 IN (kind, id)`, "3,4"},
}
