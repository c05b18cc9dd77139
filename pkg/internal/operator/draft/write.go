package draft

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/operator/personal"
	"warehouse-mcp/pkg/internal/operator/render"
)

const header = `# Written by warehouse-mcp init, from the catalog and a sample of rows. Read it before you serve it.
#
#   pii: true         callers get a pseudonym, which still counts and joins
#   free_text: true   e-mail addresses and phone numbers are removed; names stay
#
# The marks are guesses, each with its reason. Callers cannot see a column or a dataset that you delete.
`

const footer = `
default_role: analyst
roles:
  # Over HTTP, its key is the value of the variable. warehouse-mcp keygen makes one for each caller.
  - name: analyst
    datasets: "*"
    api_key_env: WAREHOUSE_MCP_KEY_ANALYST
`

var (
	plainText = regexp.MustCompile(`^[A-Za-z_](?:[\w ./-]*\w)?$`)
	yamlWord  = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// yamlValue writes text so that a configuration reads it back unchanged.
func yamlValue(text string) string { return yamlKey(strings.ReplaceAll(text, "${", "$${")) }

// yamlKey is yamlValue for a mapping's key, in which no variable expands.
func yamlKey(text string) string {
	switch text = strings.ToValidUTF8(text, "\uFFFD"); {
	case plainText.MatchString(text) && !yamlWord.MatchString(text):
		return text
	case strings.Contains(text, `"`) && strings.IndexFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) < 0:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text) // its escapes are all YAML's too
}

type document struct{ bytes.Buffer }

func (doc *document) linef(format string, args ...any) { fmt.Fprintf(doc, format+"\n", args...) }

// field writes a key whose value is not empty.
func (doc *document) field(indent, name, text string) {
	if text != "" {
		doc.linef("%s%s: %s", indent, name, yamlValue(text))
	}
}

// YAML writes the configuration.
func (d *Draft) YAML() []byte {
	var doc document
	doc.WriteString(header)
	doc.linef("\nconnection:")
	for _, setting := range d.Connection.DraftSettings() {
		if setting.Number > 0 {
			doc.linef("  %s: %d", setting.Key, setting.Number)
		}
		doc.field("  ", setting.Key, setting.Text)
	}
	doc.linef("")
	for _, note := range d.leftOut {
		doc.linef("# %s", render.Printable(note))
	}
	doc.WriteString("datasets:")
	for _, ds := range d.datasets {
		doc.linef("")
		doc.dataset(ds, d)
	}
	doc.WriteString(footer)
	return doc.Bytes()
}

func (doc *document) dataset(ds *dataset, d *Draft) {
	const indent = "    "
	for _, note := range ds.notes {
		doc.linef("  # %s", render.Printable(note))
	}
	doc.field("  - ", "name", ds.name)
	doc.field(indent, "table", tableName(ds.table.Path))
	description := strings.TrimSpace(ds.table.Comment)
	if description == "" && !strings.EqualFold(ds.name, ds.bareName()) {
		description = "The table " + ds.bareName()
	}
	doc.field(indent, "description", description)
	doc.field(indent, "time_column", ds.timeColumn)
	if len(ds.primaryKey) > 0 {
		var list []string
		for _, name := range ds.primaryKey {
			list = append(list, yamlValue(name))
		}
		doc.linef(indent+"primary_key: [%s]", strings.Join(list, ", "))
	}
	doc.linef(indent + "columns:")
	for _, c := range ds.columns {
		doc.linef(indent+"  - %s", d.columnEntry(ds, c))
	}
	doc.linef(indent + "metrics:")
	for _, m := range d.metrics(ds) {
		doc.linef(indent+"  - {name: %s, sql: %s, description: %s}", yamlValue(m.name), yamlValue(m.sql), yamlValue(m.description))
	}
	if len(ds.references) > 0 {
		doc.linef(indent + "references:")
	}
	for _, r := range ds.references {
		var pairs []string
		for i, from := range r.from {
			pairs = append(pairs, yamlKey(from.declared)+": "+yamlValue(r.to[i].declared))
		}
		doc.linef(indent+"  - {name: %s, dataset: %s, columns: {%s}}", yamlValue(r.name), yamlValue(r.target.name), strings.Join(pairs, ", "))
	}
}

func (d *Draft) columnEntry(ds *dataset, c *column) string {
	var fields, reason string
	if c.declared != c.Name {
		fields += ", sql: " + yamlValue(d.Dialect.Quote(c.Name))
	}
	if c.verdict.Rule != personal.Readable {
		fields += ", " + string(c.verdict.Rule) + ": true"
		reason = "  # " + render.Printable(c.verdict.Reason)
	}
	if comment := strings.TrimSpace(ds.table.ColumnComments[c.Name]); comment != "" {
		fields += ", description: " + yamlValue(comment)
	}
	if fields == "" {
		return yamlValue(c.declared)
	}
	return "{name: " + yamlValue(c.declared) + fields + "}" + reason
}
