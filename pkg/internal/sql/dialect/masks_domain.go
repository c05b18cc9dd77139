package dialect

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// What the mask domain takes for one e-mail address. The patterns mean the same in RE2 and in Postgres.
const (
	// localPart has no quotes, and none of what parts an address from a name, from another address or from a URL.
	localPart = `[^\x00-\x20"(),/:;<>@\[\\\]\x7f]+`
	// casedLetters has those of Latin, Greek and Cyrillic.
	casedLetters = "À-ÖØ-öø-žƠ-ơƯ-ưȘ-țẠ-ỹΆ-ΆΈ-ώЀ-џҐ-ґ"
	// foreignLetters adds Hebrew, Arabic, the scripts of India, Thai, kana, Han and Hangul.
	foreignLetters = casedLetters + "\u05D0-\u05EA\u0620-\u06D3\u0900-\u0E4E\u3041-\u30FF\u4E00-\u9FFF\uAC00-\uD7A3"

	asciiEnding  = `[A-Za-z]+|[Xx][Nn]--[A-Za-z0-9-]+`
	beforeEnding = localPart + `@(?:[A-Za-z0-9-]+\.)+`

	// PlainAddress matches the usual address, which is cheap to mask: no spaces around it, and a domain in ASCII.
	PlainAddress = `^` + beforeEnding + `[A-Za-z]+$`
	// ASCIIAddress matches every address whose domain is in ASCII.
	ASCIIAddress = `^ *` + beforeEnding + `(?:` + asciiEnding + `) *$`
	// Address matches every address. The last label is in one script, so words that follow it without a space do not pass for it.
	Address = `^ *` + localPart + `@(?:[A-Za-z0-9` + foreignLetters + `-]+\.)+(?:` + asciiEnding + `|[` + foreignLetters + `]+) *$`
)

var address = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(Address) })

// DomainOf gives the domain, in lower case, of a text that is one e-mail address.
func DomainOf(text string) (domain string, ok bool) {
	if !address().MatchString(text) {
		return "", false
	}
	_, domain, _ = strings.Cut(strings.TrimRight(text, " "), "@")
	return strings.ToLower(domain), true
}

// DomainCapitals lists the capitals beyond ASCII that a domain may hold, and their small letters in the same order. It is for
// an engine whose own function follows a locale. Only pairs of which the engine canStore both are given.
func DomainCapitals(canStore func(rune) bool) (capitals, small string) {
	var from, to []rune
	for ranges := []rune(casedLetters); len(ranges) > 0; ranges = ranges[3:] {
		for r := ranges[0]; r <= ranges[2]; r++ {
			if lower := unicode.ToLower(r); lower != r && canStore(r) && canStore(lower) {
				from, to = append(from, r), append(to, lower)
			}
		}
	}
	return string(from), string(to)
}
