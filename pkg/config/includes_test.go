package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const includedRoles = `connection: {kind: duckdb, path: data.duckdb}
datasets:
  - {name: users, table: users, columns: [id, team, {name: email, pii: true}]}
  - {name: orders, table: orders, columns: [id, user_id]}
  - {name: teams, table: teams, columns: [id]}
roles:
  - {name: hr, datasets: [users, teams], pii_clearance: true}
  - {name: staff, datasets: [teams]}
  - {name: sales, datasets: [orders], row_filters: {orders: user_id IN (SELECT id FROM users), users: team = :team}}
  - {name: lead, includes: [sales]}
`

func TestEachDatasetIsBoundInOneRole(t *testing.T) {
	for role, want := range map[string]string{
		"includes: [lead, sales]":                                              "orders from sales; team",
		"includes: [lead], datasets: '*'":                                      "users from r, orders from sales, teams from r; team",
		"includes: [lead, staff], datasets: [orders]":                          "orders from r, teams from staff; ",
		"includes: [hr, staff]":                                                "users from hr, teams from staff; ",
		"includes: [staff, hr]":                                                "teams from staff, users from hr; ",
		"includes: [staff], datasets: [users], row_filters: {users: id = :id}": "users from r, teams from staff; id",
	} {
		// It stands above the roles that it includes.
		c, err := loadText(t, strings.Replace(includedRoles, "roles:\n", "roles:\n  - {name: r, "+role+"}\n", 1))
		if err != nil {
			t.Fatalf("%s: %v", role, err)
		}
		var bound []string
		for _, dataset := range c.Role("r").Datasets {
			bound = append(bound, dataset+" from "+c.Role("r").For(dataset).Name)
		}
		if got := strings.Join(bound, ", ") + "; " + strings.Join(c.Attributes(c.Role("r")), " "); got != want {
			t.Errorf("%s: got %s", role, got)
		}
	}
}

func TestTwoRolesMayGiveADatasetOnlyAlike(t *testing.T) {
	const chain = "row_filters: {users: team IN (SELECT id FROM teams), teams: "
	alike := [][]string{
		{"", "row_filters: {users: true}", "visible_columns: {users: [id, team, email]}"},
		{"pii_clearance: true"},
		{"masks: {users: {email: clear}}", "masks: {users: {email: Clear}}, pii_clearance: true"},
		{"masks: {users: {email: pseudonym}}"},
		{"hidden_columns: {users: [email]}", "visible_columns: {users: [team, id]}, pii_clearance: true"},
		{"masks: {users: {id: {bucket: 10}}}", "masks: {users: {id: {bucket: 010.0}}}"},
		{"masks: {users: {id: {bucket: 100}}}"},
		{"lookups: {users: [email]}"},
		{chain + "id = 1}"},
		{chain + "id = 2}"},
	}
	all := slices.Concat(alike...)
	for _, first := range all {
		for _, second := range all {
			const roles = "  - {name: a, datasets: [users], %s}\n  - {name: b, datasets: [users], %s}\n  - {name: r, includes: [a, b]}\n"
			_, err := loadText(t, includedRoles+fmt.Sprintf(roles, first, second))
			same := slices.ContainsFunc(alike, func(group []string) bool { return slices.Contains(group, first) && slices.Contains(group, second) })
			if same != (err == nil) || err != nil && !strings.Contains(err.Error(), "give it differently") {
				t.Errorf("%q and %q: got %v", first, second, err)
			}
		}
	}
}
