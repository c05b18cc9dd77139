package policy

import (
	"slices"

	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// sqlWriter writes policy SQL, and declares the parameters that it needs.
type sqlWriter func(*Parameters) string

func fixed(sql string) sqlWriter { return func(*Parameters) string { return sql } }

// ListLengths gives the length of each of a key's list attributes. It is all that
// a view's SQL shows of the key: region IN ::regions becomes region IN ($1, $2).
// A long list is packed into one value instead.
type ListLengths map[string]int

// ListLengthsOf measures a caller's lists.
func ListLengthsOf(caller *auth.Caller) ListLengths {
	var lengths ListLengths
	for name, attribute := range caller.Attributes {
		if !attribute.List {
			continue
		}
		if lengths == nil {
			lengths = ListLengths{}
		}
		lengths[name] = len(attribute.Values)
	}
	return lengths
}

// Parameters says what each placeholder in a statement's views stands for. It
// holds no value, so the SQL serves each key of the role whose lists have the
// same lengths. Policy.Values gives one key's values.
type Parameters struct {
	dialect dialect.Dialect
	lengths ListLengths
	// offset counts the placeholders that the statement has of its own.
	offset int
	// references counts the statement's dataset references.
	references int
	// describeOnly is for SQL that the engine checks and never runs. It has no placeholders.
	describeOnly bool
	// filterOnScan is set while a view's row filter is written as barrier.Decision.FilterOnScan asks.
	filterOnScan bool

	list []parameter
	// required are the attributes without which a key is refused.
	required []attributeUse
	// References to one dataset share their placeholders.
	keyPlaceholder string
	placeholders   map[attributeKey][]string
	// packedNumbers gives the number of each packed list's placeholder.
	packedNumbers map[listKey]int
	// packedValues adds up the lengths of the packed lists, once for each time that one is written.
	packedValues int
}

// parameter is the pseudonym key, one value of an attribute, or a packed list.
type parameter struct {
	isPseudonymKey bool
	valueList
	index  int
	packed *dialect.PackedList
}

// attributeUse is an attribute as a condition compares it.
type attributeUse struct {
	name string
	list bool
	t    schema.Type
}

type attributeKey struct {
	name, typeName string
	kind           schema.Kind
}

func (use attributeUse) key() attributeKey { return attributeKey{use.name, use.t.Name, use.t.Kind} }

type listKey struct {
	attributeKey
	literals *[]string
}

var plainText = schema.Type{Kind: schema.Text}

// NewParameters starts the parameters of a statement that has offset placeholders of its own.
func NewParameters(d dialect.Dialect, lengths ListLengths, offset int) *Parameters {
	return &Parameters{dialect: d, lengths: lengths, offset: offset, references: 1}
}

// WithReferences says how many dataset references the statement has, before any view is written. It returns p.
func (p *Parameters) WithReferences(references int) *Parameters {
	p.references = references
	return p
}

// Count is the number of placeholders that have been declared.
func (p *Parameters) Count() int { return len(p.list) }

func (p *Parameters) add(next parameter, t schema.Type) string {
	p.list = append(p.list, next)
	return p.dialect.Placeholder(p.offset+len(p.list), t)
}

func (p *Parameters) pseudonymKey() string {
	if p.describeOnly {
		return p.dialect.Literal(schema.Value{Type: plainText})
	}
	if p.keyPlaceholder == "" {
		p.keyPlaceholder = p.add(parameter{isPseudonymKey: true}, plainText)
	}
	return p.keyPlaceholder
}

// attribute returns a placeholder for each of an attribute's values.
func (p *Parameters) attribute(use attributeUse) []string {
	key := use.key()
	if placeholders, declared := p.placeholders[key]; declared {
		return placeholders
	}
	p.require(use)
	placeholders := make([]string, p.length(use))
	for i := range placeholders {
		placeholders[i] = p.add(parameter{valueList: valueList{attributeUse: use}, index: i}, use.t)
	}
	if p.placeholders == nil {
		p.placeholders = map[attributeKey][]string{}
	}
	p.placeholders[key] = placeholders
	return placeholders
}

// packingOf is nil for a list that is to be written out.
func (p *Parameters) packingOf(list valueList) *dialect.PackedList {
	if p.describeOnly {
		return nil
	}
	return p.dialect.PackList(list.t, p.listLength(list), p.references)
}

// packedList returns the number of a packed list's placeholder.
func (p *Parameters) packedList(list valueList, packed *dialect.PackedList) int {
	p.packedValues += p.listLength(list)
	key := listKey{list.key(), list.literals}
	if p.packedNumbers[key] == 0 {
		if list.literals == nil {
			p.require(list.attributeUse)
		}
		if p.packedNumbers == nil {
			p.packedNumbers = map[listKey]int{}
		}
		p.list = append(p.list, parameter{valueList: list, packed: packed})
		p.packedNumbers[key] = p.offset + len(p.list)
	}
	return p.packedNumbers[key]
}

func (p *Parameters) listLength(list valueList) int {
	if list.literals != nil {
		return len(*list.literals)
	}
	return p.length(list.attributeUse)
}

func (p *Parameters) length(use attributeUse) int {
	if use.list {
		return p.lengths[use.name]
	}
	return 1
}

func (p *Parameters) require(use attributeUse) {
	if !slices.ContainsFunc(p.required, func(other attributeUse) bool { return other.name == use.name && other.list == use.list }) {
		p.required = append(p.required, use)
	}
}

// isEmptyList also requires the list, since a key that lacks it has length 0 too.
func (p *Parameters) isEmptyList(use attributeUse) bool {
	if !use.list || p.describeOnly {
		return false
	}
	p.require(use)
	return p.length(use) == 0
}
