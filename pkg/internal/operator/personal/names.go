package personal

import (
	"slices"
	"strings"
	"sync"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// identifier is a class of words that name personal data. The class's own name
// is the reason that is shown.
type identifier struct {
	class class
	// numeric is set where a number can hold it.
	numeric bool
}

const (
	personsName class = "a person's name"
	email       class = "an e-mail address"
	phone       class = "a phone number"
	device      class = "a device's address"
	address     class = "an address"
	birth       class = "a date or place of birth"
	// privateFact counts only where a row is about a person.
	privateFact class = "a private fact"
	// pay and record count also where a row names a person, and in a table's name; see matter.go.
	pay    class = "a person's pay"
	record class = "a person's health or conduct"
)

// identifiers has "an address" after the other kinds of address.
var identifiers = []identifier{
	{personsName, false},
	{"a user name", false},
	{email, false},
	{device, true},
	{phone, true},
	{address, true},
	{birth, true},
	{"an official number", true},
	{"a bank or card number", true},
	{"a secret", false},
	{pay, true},
	{record, true},
	{privateFact, true},
}

// maxPhrase is the most words in a phrase of words.txt, as in "mot de passe".
const maxPhrase = 3

// needsPerson reports whether the class is personal only in a row that is about someone.
func (c class) needsPerson() bool { return c == privateFact || c == pay || c == record }

func isIdentifier(word string) bool {
	return slices.ContainsFunc(identifiers, func(id identifier) bool { return !id.class.needsPerson() && id.class.has(word) })
}

// subject is whose name a column may hold.
type subject uint8

const (
	// unstated has no word for it, as in full_name. unknown has one that is in no list.
	unstated subject = iota
	unknown
	aThing
	aPerson
)

// subjectOf goes by the last word that says anything, so that a
// customer_type is a thing and a product_owner a person.
func subjectOf(words []string) subject {
	for _, word := range slices.Backward(words) {
		switch {
		case person.has(word):
			return aPerson
		case thing.has(word):
			return aThing
		case len(word) > 1 && !filler.has(word):
			return unknown
		}
	}
	return unstated
}

// Table is what a table's names say of its rows.
type Table struct {
	words   []string
	subject subject
	// hasEmail is set where a row has an e-mail address of its own.
	hasEmail bool
	// namesPerson is set where a column says whose row it is, as employee_id does.
	namesPerson bool
	// namesEarner is set where that person is not a customer.
	namesEarner bool
	// matter is pay or record, if the table's name says that its rows hold someone's.
	matter class
}

// NewTable reads the names of a table and of its columns.
func NewTable(name string, columns []schema.Column) Table {
	t := Table{words: words(name)}
	t.subject = subjectOf(t.words)
	for _, c := range columns {
		own := words(c.Name)
		if slices.ContainsFunc(own, birth.has) {
			t.subject = aPerson
		}
		t.hasEmail = t.hasEmail || len(own) > 0 && email.has(own[0]) && !namesAttribute(own[1:], c.Type.Kind)
		if refersToPerson(own) {
			t.namesPerson, t.namesEarner = true, t.namesEarner || !slices.ContainsFunc(own, customer.has)
		}
	}
	return t.Within(name)
}

// nameMeaning is what a column's name says of it.
type nameMeaning struct {
	// holds is the personal data that it names, if any.
	holds class
	// mayBePerson is set for the name of something that may be a person.
	mayBePerson bool
	// namesThing is set for the name of something that is not a person, such as a product.
	namesThing bool
	// namesContact is set for the name of a thing that has an e-mail address: a shop,
	// but also the applicant in a table of applications.
	namesContact bool
	// suggestsProse is set for a name such as comment or note.
	suggestsProse bool
	// namesCode is set for a key or a code, whose digits are no phone number.
	namesCode bool
}

func isTextual(kind schema.Kind) bool {
	return kind == schema.Text || kind == schema.Other || kind == schema.Bytes
}

func (t Table) interpret(name string, kind schema.Kind) nameMeaning {
	all := words(name)
	if len(all) == 0 || kind == schema.Bool {
		return nameMeaning{}
	}
	// In a table of phones, "number" is a phone number.
	if !slices.ContainsFunc(all, func(word string) bool { return !generic.has(word) }) {
		all = slices.Concat(t.words, all)
	}
	last := all[len(all)-1]
	r := nameMeaning{holds: t.identifierIn(all, kind), namesCode: keyWord.has(last) || generic.has(last) || last == "version"}
	if r.holds != "" || !isTextual(kind) {
		return r
	}
	whose := subjectOf(all)
	if at := slices.IndexFunc(all, nameWord.has); at >= 0 && !namesAttribute(all[at+1:], kind) {
		whose = t.ownerOfName(all[:at], all[at+1:])
		r.mayBePerson = whose == unknown || whose == unstated
		r.namesContact = whose == aThing && t.hasEmail && subjectOf(all[:at]) == unstated && subjectOf(all[at+1:]) == unstated
	} else if byWord.has(last) && !leadWord.has(all[0]) || len(all) == 1 && namePart.has(last) && t.subject == aPerson {
		whose = aPerson
	}
	if whose == aPerson && !leadWord.has(all[0]) {
		r.holds = personsName
	}
	r.namesThing = whose == aThing
	r.suggestsProse = !r.namesCode && !attributeWord.has(last) && slices.ContainsFunc(all, prose.has)
	return r
}

// ownerOfName reads customer_name, nombre_cliente, and a customer's name.
func (t Table) ownerOfName(before, after []string) subject {
	if len(after) > 0 && namePart.has(after[0]) {
		return aPerson
	}
	first, second := subjectOf(before), subjectOf(after)
	switch {
	case first > unknown:
		return first
	case second > unknown:
		return second
	case first == unstated:
		return t.subject
	case t.subject == aThing && abbreviates(before[len(before)-1], t.words):
		return aThing
	}
	return unknown
}

// abbreviates reports whether a word starts one of the others, as in gen_name.
func abbreviates(short string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, short) })
}

func (t Table) identifierIn(words []string, kind schema.Kind) class {
	for _, id := range identifiers {
		fits := isTextual(kind) || id.numeric && kind.IsNumber() || id.class == birth || id.class == device && kind == schema.UUID
		isCount := kind.IsNumber() && leadWord.has(words[0]) && (id.class != pay || !amount.has(words[0]))
		if !fits || isCount || id.class.needsPerson() && !t.aboutPeople(words, id.class) {
			continue
		}
		for start := range words {
			for end := start + 1; end <= min(start+maxPhrase, len(words)); end++ {
				found, ambiguous := id.class.find(strings.Join(words[start:end], ""))
				rest := words[end:]
				// An email_id may be an e-mail address, but an address_id is only a key.
				isKey := id.class == address && len(rest) > 0 && rest[0] != "code" && keyWord.has(rest[0])
				// A salary_total is a salary too.
				isFigure := id.class == pay && len(rest) > 0 && amount.has(rest[len(rest)-1])
				isItself := (id.class == birth || !namesAttribute(rest, kind)) && (!ambiguous || areQualifiers(rest))
				if found && !isKey && (isItself || isFigure) {
					return id.class
				}
			}
		}
	}
	return ""
}

func (t Table) aboutPeople(column []string, fact class) bool {
	if t.subject == aPerson || fact != privateFact && t.concerns(fact) || fact == t.matter {
		return true
	}
	return slices.ContainsFunc(slices.Concat(t.words, column), func(word string) bool { return person.has(word) || address.has(word) })
}

// namesAttribute reports whether the words after "email" make a column a fact about
// one, as in email_status, or a key to one.
func namesAttribute(rest []string, kind schema.Kind) bool {
	return slices.ContainsFunc(rest, func(word string) bool {
		return attributeWord.has(word) || !isTextual(kind) && word != "code" && keyWord.has(word)
	})
}

func areQualifiers(rest []string) bool {
	return !slices.ContainsFunc(rest, func(word string) bool {
		return !filler.has(word) && !generic.has(word) && !person.has(word) && word != "code"
	})
}

// personalFields caches isPersonalField, since every row repeats its keys.
var personalFields sync.Map

func isPersonalField(name string) bool {
	if cached, found := personalFields.Load(name); found {
		return cached.(bool)
	}
	isPersonal := Table{}.interpret(name, schema.Text).holds != ""
	personalFields.Store(name, isPersonal)
	return isPersonal
}
