package redact

const (
	jsonString = `"(?:[^"\\]|\\[^\n])*"`
	jsonNumber = `-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[Ee][+-]?[0-9]+)?`
	// jsonDocument has JSON's tokens, each value followed by what may follow one.
	// That is enough to tell the inside of a string from the outside.
	jsonDocument = "^\uFEFF?" + blanks + `[\[{](?:[\[\]{}, \t\r\n]|` + jsonString + blanks + `[:,\]}]|` +
		`(?:` + jsonNumber + `|true|false|null)` + blanks + `[,\]}])*$`

	// quote may be escaped, as in JSON that a JSON string holds.
	quote   = `(?:\\|\\{3})?"`
	keyText = `(?:[^"\\]|\\u)*`

	longNumber       = `<=[^<>.]*[0-9]{7}[^<>]*>`
	beforeLongNumber = `(?:<=>)?` + blanks + `:[\[ \t\r\n]*(?:(?:null|"[^"]*"<=>|<=[^<>]{1,6}>),` + blanks + `)*`
	anyLongMember    = `"` + keyText + quote + beforeLongNumber + longNumber
)

var (
	keepDocumentNumbers = step{`(` + jsonString + `)|(` + jsonNumber + `)`, `\1<=\2>`}

	jsonSteps = []step{keepMemberNumbers, replacePhoneMembers, replaceAccountMembers}

	replacePhoneMembers = replaceMembers(anyOf(
		keyText+anyOf(phoneWords, `Tel`, `Cell`)+keyText,
		`(?:`+keyText+`[^"\\A-Za-z])?`+shortPhoneWords+`(?:[^"\\a-z]`+keyText+`)?`,
	), Phone)
	replaceAccountMembers = replaceMembers(keyText+anyWord(`card ssn iban account_?n(?:o|um)`)+keyText, Number)

	// lookAheads match wherever their steps do. Without them, an engine that backtracks reads a text's rest again for each such word in it.
	lookAheads = map[step]string{replacePhoneMembers: anyLongMember, replaceAccountMembers: anyLongMember}

	// keepMemberNumbers is for JSON that is a part of a text, such as a log line.
	keepMemberNumbers = step{
		`("` + blanks + `:` + blanks + `)(` + jsonNumber + `|\[` + blanks + jsonNumber + `(?:,` + blanks + jsonNumber + `)*` + blanks + `\])` +
			`(` + blanks + `(?:\}|,` + blanks + quote + `))`,
		`\1<=\2>\3`,
	}
)

// replaceMembers writes a string for a long number, or a run of them, whose key matches.
func replaceMembers(key, replacement string) step {
	return step{
		`("` + key + `)(` + quote + `)(` + beforeLongNumber + `)` + longNumber + `(?:` + blanks + `,` + blanks + `(?:null|<=[^<>]+>))*`,
		`\1\2\3\2` + replacement + `\2`,
	}
}
