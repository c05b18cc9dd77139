package mysql

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// ExcessPrivileges implements engine.Inspector. It counts every role that the login can take on.
func (b *Backend) ExcessPrivileges(ctx context.Context) (sentences []string, err error) {
	err = b.readCatalog(ctx, func(c *conn) error {
		lines, err := c.allGrants()
		sentences = excessIn(lines)
		return err
	})
	return sentences, err
}

// allGrants gives the lines of SHOW GRANTS. On MariaDB they hold a password's hash, so none may be quoted whole.
func (c *conn) allGrants() (lines []string, err error) {
	collect := func(row []string) { lines = append(lines, row[0]) }
	if err := c.each("SHOW GRANTS", collect); err != nil {
		return nil, err
	}
	var roles []string
	for _, line := range lines {
		if parts := roleGrant.FindStringSubmatch(line); parts != nil && !slices.Contains(roles, parts[1]) {
			roles = append(roles, parts[1])
		}
	}
	if len(roles) == 0 {
		return lines, nil
	}
	if c.flavor.grantsNeedUsing {
		err = c.each("SHOW GRANTS FOR CURRENT_USER() USING "+strings.Join(roles, ","), collect)
		return lines, err
	}
	// MariaDB shows a role's grants only while it is the current one.
	c.spoiled = true
	for _, role := range roles {
		if err := c.exec("SET ROLE " + role); numberOf(err) == invalidRole {
			continue // it belongs to another role, with whose grants it is shown
		} else if err != nil {
			return nil, err
		}
		if err := c.each("SHOW GRANTS", collect); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

const quotedName = "`(?:[^`]|``)*`"

var (
	roleGrant      = regexp.MustCompile(`^GRANT ((?:` + quotedName + `[@,]?)+) TO `)
	privilegeGrant = regexp.MustCompile(`^GRANT ((?:[^` + "`" + `]|` + quotedName + `)+?) ON ((?:` + quotedName + `|[^` + "`" + `])+?) TO `)
	columnList     = regexp.MustCompile(` \((?:` + quotedName + `|[, ])*\)`)
)

// harmless privileges let a login read, and no more.
var harmless = []string{"USAGE", "SELECT", "SHOW VIEW", "SHOW DATABASES", "SHOW_ROUTINE", "SHOW CREATE ROUTINE"}

// powers words the other privileges, the gravest first. A sentence's %s is where they apply.
var powers = []struct {
	privileges []string
	sentence   string
}{
	{[]string{"ALL PRIVILEGES"}, "has all privileges on %s, so it can write there"},
	{[]string{"INSERT", "UPDATE", "DELETE", "DELETE HISTORY"}, "can write to %s"},
	{[]string{
		"CREATE", "DROP", "ALTER", "INDEX", "REFERENCES", "CREATE VIEW", "CREATE ROUTINE", "ALTER ROUTINE", "TRIGGER", "EVENT",
		"CREATE TEMPORARY TABLES",
	}, "can create, change or drop objects in %s"},
	{[]string{"FILE"}, "can read and write the server's files (FILE)"},
	{[]string{"EXECUTE"}, "can run stored routines, which may write, in %s (EXECUTE)"},
	{[]string{"SUPER"}, "can change the server's settings and end other logins' sessions (SUPER)"},
	{[]string{"PROCESS"}, "can see other logins' queries (PROCESS)"},
	{[]string{"LOCK TABLES"}, "can lock the tables of %s"},
	{[]string{"PROXY"}, "can act as another login (PROXY)"},
	{[]string{"GRANT OPTION"}, "can grant its privileges on %s to others"},
}

// excessIn has a sentence for each power in the lines of SHOW GRANTS. A privilege that it does not know counts as one.
func excessIn(lines []string) (sentences []string) {
	places := map[string][]string{}
	for _, line := range lines {
		parts := privilegeGrant.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		privileges := strings.Split(columnList.ReplaceAllString(parts[1], ""), ",")
		if parts[1] != "PROXY" && strings.Contains(line[len(parts[0]):], " WITH GRANT OPTION") {
			privileges = append(privileges, "GRANT OPTION")
		}
		place := strings.NewReplacer("*.*", "every database", ".*", "", "`", "", `\_`, "_").Replace(parts[2])
		for _, privilege := range privileges {
			if privilege = strings.TrimSpace(privilege); !slices.Contains(harmless, privilege) {
				places[privilege] = append(places[privilege], place)
			}
		}
	}
	for _, power := range powers {
		var all []string
		for _, privilege := range power.privileges {
			all = append(all, places[privilege]...)
			delete(places, privilege)
		}
		if len(all) > 0 {
			sentences = append(sentences, "the login "+strings.Replace(power.sentence, "%s", someOf(all, 1), 1))
		}
	}
	if len(places) > 0 {
		sentences = append(sentences, "the login has privileges beyond reading: "+someOf(slices.Collect(maps.Keys(places)), 3))
	}
	return sentences
}

// someOf names the first few of the distinct names, and counts the rest.
func someOf(names []string, few int) string {
	slices.Sort(names)
	if names = slices.Compact(names); len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
