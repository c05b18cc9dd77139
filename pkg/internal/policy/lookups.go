package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Lookup names the internal columns through which a metric filter finds a column's raw value.
type Lookup struct {
	// Raw has the column's own Type and collation, so that a comparison can use its index.
	Raw  string
	Type schema.Type
	// Exact is set for text. It compares by bytes, where Raw may take 'ANN' for 'Ann'.
	Exact string

	// key is Raw, as dialect.Parser.ColumnKey gives it.
	key      string
	exposure barrier.Column
	// hazardInputs and canFail are for an engine with no barrier.
	hazardInputs []schema.Column
	canFail      bool
}

// Lookup reports false for a column whose raw values cannot be looked up.
func (v *View) Lookup(column string) (Lookup, bool) {
	lookup, found := v.lookups[column]
	return lookup, found
}

// addLookups gives a view what a metric filter needs to look a value up.
func (b *binding) addLookups(v *View, r *relation) {
	for i, column := range v.Columns {
		raw := r.fields[column.Name]
		if !v.Protection(column.Name).Lookup || raw.Type.Kind == schema.Text && b.dialect.Traits().Bytewise == nil {
			continue
		}
		if v.lookups == nil {
			v.lookups = map[string]Lookup{}
		}
		// The last character keeps one name from being part of another.
		v.lookups[column.Name] = b.newLookup(v, r, column, strconv.Itoa(i)+"_")
	}
}

func (b *binding) newLookup(v *View, r *relation, column *config.Column, suffix string) Lookup {
	d, raw := b.dialect, r.fields[column.Name]
	l := Lookup{Raw: dialect.ReservedPrefix + "_lookup_" + suffix, Type: raw.Type, canFail: r.canFail[raw.sql]}
	add := func(name, sql string, t schema.Type) {
		// Where tables are clustered, the bytes that a comparison scans tell of values near the one that was asked for.
		v.internal = append(v.internal, output{
			name: name, alias: name, sql: fixed(sql), t: t, hidesLength: true, standsFor: column.Name, isLookup: true,
		})
		l.hazardInputs = append(l.hazardInputs, schema.Column{Name: name, Type: t})
	}
	add(l.Raw, raw.sql, raw.Type)
	if raw.Type.Kind == schema.Text {
		l.Exact = dialect.ReservedPrefix + "_exact_" + suffix
		add(l.Exact, d.Traits().Bytewise(d.AsText(raw.sql, raw.Type)), b.textType)
	}
	l.key, l.exposure = d.ColumnKey(l.Raw), barrier.Column{Column: raw.Column, Computed: column.SQL.Text != "" || raw.Virtual}
	if r.hasStoredColumns() && !l.exposure.Computed {
		l.exposure.StoredSQL = raw.sql
	}
	// These are as safe to compare with a placeholder as text is: any value where types are dynamic, and citext.
	if d.Traits().Typing != nil || strings.HasSuffix(raw.Type.Name, "citext") {
		l.exposure.Type = b.textType
	}
	return l
}

// exposeLookups lets package barrier copy a lookup inside the barrier. It is only for a view that has
// its internal columns: from a caller's SQL, which can spell their names too, nothing may be copied.
func (v *View) exposeLookups() {
	for _, l := range v.lookups {
		if !slices.ContainsFunc(v.outputs, func(o output) bool { return o.name == l.Raw }) {
			continue
		}
		v.Exposure.Columns = maps.Clone(v.Exposure.Columns)
		v.Exposure.Columns[l.key] = l.exposure
		v.Exposure.HazardInput.Columns = slices.Concat(v.Exposure.HazardInput.Columns, l.hazardInputs)
		if l.canFail {
			v.outputs = v.NullInHiddenRows(func(name string) bool { return name == l.Raw || name == l.Exact }).outputs
		}
	}
}

// exactDigits is what a double holds.
const exactDigits = 15

// Parse gives a value in its one spelling, of which the audit log has the pseudonym. It refuses one
// that an engine might round to another, which would be found under a wrong pseudonym. The error does not repeat text.
func (l Lookup) Parse(d dialect.Dialect, text string) (schema.Value, error) {
	value, err := schema.Parse(text, l.Type)
	conversion, hasFraction := dialect.ConversionOf(d, l.Type), l.Type.Kind.IsNumber() && strings.Contains(value.Text, ".")
	switch {
	case err != nil:
	case conversion != nil && conversion.CheckValue == nil:
		err = errors.New("values of its type cannot be compared")
	case conversion != nil:
		err = conversion.CheckValue(text)
	case l.Type.Kind == schema.Date && value.Type.Kind != schema.Date:
		err = errors.New("expected a date with no time of day")
	case l.Type.Kind == schema.Integer && hasFraction:
		err = errors.New("expected a whole number")
	case hasFraction && len(strings.TrimPrefix(value.Text, "-")) > exactDigits+len("."):
		err = fmt.Errorf("expected a number of at most %d digits", exactDigits)
	}
	return value, err
}

// AuditPseudonym stands for a value that was looked up, in the audit log.
func (p *Policy) AuditPseudonym(value schema.Value) string { return AuditPseudonym(p.salt, value) }

// AuditPseudonym is Policy.AuditPseudonym for a reader of the log, who has the salt but no configuration.
func AuditPseudonym(salt string, value schema.Value) string {
	digest := sha256.Sum256([]byte(scopeKey(salt, config.AuditScope) + value.Text))
	return "pii_" + hex.EncodeToString(digest[:8])
}
