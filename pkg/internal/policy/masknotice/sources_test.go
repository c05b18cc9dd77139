package masknotice

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

var sourceDatasets = map[string][]Column{
	"users": {{Name: "id"}, {Name: "email", Sources: Exempt}, {Name: "notes", Sources: Unexempt}},
	"leads": {{Name: "id"}, {Name: "email", Sources: Unexempt}},
}

// traceSources writes each result column as a letter: none (-), exempt (E), unexempt (U), mixed (M) or unknown (?).
// A ~ follows where their order is in doubt.
func traceSources(sql string) string {
	u := &Uses{Syntax: sqltext.Syntax{BacktickNames: true}, Datasets: func(name string) []Column { return sourceDatasets[name] }}
	columns, inOrder := u.TraceSources(sql)
	var letters strings.Builder
	for _, c := range columns {
		letters.WriteByte("-EUM?"[min(c.Sources, Unknown)])
	}
	if !inOrder {
		letters.WriteByte('~')
	}
	return letters.String()
}

var sourceCases = map[string][]string{
	"E": {
		"SELECT substring(email FROM 1 FOR 30) FROM users", "SELECT trim(BOTH ' ' FROM email)::varchar FROM users",
		`SELECT email COLLATE "C" FROM users`, "SELECT SAFE.lower(`email`) FROM users", "SELECT email.lower() FROM users",
		"SELECT string_agg(DISTINCT email, ',' ORDER BY notes) FILTER (WHERE notes > 'a') FROM users",
		"SELECT arg_max(email, notes) FROM users", "SELECT if(notes = '', email, NULL) FROM users",
		"SELECT mode() WITHIN GROUP (ORDER BY email) FROM users", "SELECT struct_pack(a := email) FROM users",
		"SELECT (SELECT email FROM users WHERE notes > l.email ORDER BY notes) FROM leads l",
		"SELECT u.email FROM leads, (SELECT email FROM users) u", "SELECT email FROM users, unnest(notes)",
		"SELECT email FROM users UNION SELECT NULL", "SELECT DISTINCT ON (notes) email FROM users",
	},
	"M": {
		"SELECT coalesce(email, notes) FROM users", "SELECT to_json(u) FROM users u", "SELECT row(u.*) FROM users u",
		"SELECT CASE WHEN id = 1 THEN email ELSE notes END FROM users", "SELECT replace(email, 'a', notes) FROM users",
		"SELECT lag(email, 1, notes) OVER () FROM users", "SELECT email || mode() WITHIN GROUP (ORDER BY notes) FROM users",
		"SELECT email FROM users UNION ALL VALUES ((SELECT email FROM leads))", "SELECT email FROM users JOIN leads USING (email)",
		"SELECT 1 IN (1) || email || notes FROM users", "SELECT (SELECT email FROM (SELECT email::text FROM leads) l) FROM users",
	},
	"?": {
		"SELECT email || lower FROM (SELECT email, lower(notes) FROM users) u", "SELECT email || t.x FROM users, unnest(notes) t(x)",
		"SELECT u.email_1 FROM (SELECT * FROM users, leads) u",
	},
	"-UEUU":  {"SELECT * FROM leads JOIN users USING (id) LEFT JOIN leads l USING (id)"},
	"-UU":    {"SELECT * REPLACE (notes AS email) FROM users"},
	"-U-EU~": {"SELECT * FROM leads NATURAL JOIN users", "SELECT * FROM leads SEMI JOIN users ON true"},
	"-EU?~":  {"SELECT * FROM users, unnest(notes)", "SELECT *, notes.* FROM users"},
	"EU~":    {"SELECT email, notes FROM users UNION BY NAME SELECT notes, email FROM users"},
	"~": {
		"SELECT * EXCLUDE (l.email) FROM users u, leads l", "SELECT * FROM (SELECT * FROM users JOIN leads USING (email)) t(a, b)",
		"SELECT * FROM users JOIN leads USING (email) UNION SELECT *, 1, 2 FROM users", "UNPIVOT users ON email, notes",
		"SELECT email FROM users UNION BY NAME SELECT email::text FROM leads",
	},
}

func TestTraceSources(t *testing.T) {
	for want, queries := range sourceCases {
		for _, sql := range queries {
			if got := traceSources(sql); got != want {
				t.Errorf("%s\n got %s, want %s", sql, got, want)
			}
		}
	}
}
