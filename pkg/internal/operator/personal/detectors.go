package personal

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/redact"
)

// match is what a detector finds in a value.
type match uint8

const (
	absent match = iota
	// lookalike has the form but fails its check, as an order number may.
	lookalike
	// within is a value that holds the data among other text, and whole one that holds nothing else.
	within
	whole
)

// detector recognizes one kind of personal data in a value.
type detector struct {
	what string
	find func(value string) match
	// minShare is the part of a column's values that must fit. It is zero where
	// a single match is unlikely to be chance.
	minShare float64
	// redactable is set for what free_text removes.
	redactable bool
	// resemblesCode is set where a key or version can look the same, and resemblesThing
	// where a thing's name can.
	resemblesCode, resemblesThing bool
}

var detectors = []detector{
	{what: "e-mail addresses", find: findEmail, redactable: true},
	{what: "phone numbers", find: findPhone, redactable: true},
	{what: "card numbers", find: validated(cardPattern, 13, isCard)},
	{what: "bank account numbers", find: validated(ibanPattern, 8, isIBAN)},
	{what: "social security numbers", find: validated(ssnPattern, 9, isSSN)},
	{what: "IP addresses", find: findIP, minShare: 0.01, resemblesCode: true},
	{what: "hardware addresses", find: validated(macPattern, 0, func(string) bool { return true })},
	{what: "fields with personal names", find: findField},
	{what: "digits that could be phone numbers", find: findShortPhone, minShare: 0.9, resemblesCode: true},
	{what: "street addresses", find: findStreet, minShare: 0.3, resemblesThing: true},
	{what: "people's names", find: findFullName, minShare: 0.3, resemblesThing: true},
	{what: "given names", find: findGivenName, minShare: 0.5, resemblesThing: true},
}

var (
	// digitGroups finds what may be a phone number. Package redact decides.
	digitGroups  = regexp.MustCompile(`[+(]*\p{Nd}(?:[\p{Zs}\p{Pd}()./]{0,3}\p{Nd})+`)
	cardPattern  = regexp.MustCompile(`\b[2-6]\d{3}(?:[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|[ -]?\d{6}[ -]?\d{4,5})\b`)
	ibanPattern  = regexp.MustCompile(`\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b`)
	ssnPattern   = regexp.MustCompile(`\b\d{3}-\d{2}-\d{4}\b`)
	macPattern   = regexp.MustCompile(`\b[0-9A-Fa-f]{2}(?::[0-9A-Fa-f]{2}){5}\b`)
	ipPattern    = regexp.MustCompile(`\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[0-9A-Fa-f]{4}(?::[0-9A-Fa-f]{0,4}){2,7}\b`)
	fieldPattern = regexp.MustCompile(`"([^"\\]{2,40})" ?: ?["\d\[{]`)
	// streetEnding is for languages that join the word to the street's name.
	streetEnding = regexp.MustCompile(`(?:strasse|straße|str|weg|platz|gasse|straat|laan|gracht|gatan|vagen|gade|vej|veien|katu)$`)
)

// minPhoneDigits is the length from which a number is unlikely to be a range
// or a part's code.
const minPhoneDigits = 9

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if isDigit(r) {
			return r
		}
		return -1
	}, text)
}

func findEmail(value string) match {
	switch rest, count := redact.Emails([]byte(value)); {
	case count == 0:
		return absent
	case string(rest) == redact.Email:
		return whole
	}
	return within
}

func countDigits(text string) (n int) {
	for _, r := range text {
		if unicode.IsDigit(r) {
			n++
		}
	}
	return n
}

func findPhone(value string) match {
	if countDigits(value) < minPhoneDigits || !strings.Contains(redact.Text(value), redact.Phone) {
		return absent
	}
	found := validated(digitGroups, minPhoneDigits, func(number string) bool {
		digits, redacted := countDigits(number), redact.Text(number)
		punctuated := digits < utf8.RuneCountInString(number)
		return punctuated && digits-countDigits(redacted) >= minPhoneDigits && strings.Contains(redacted, redact.Phone)
	})(value)
	if found == lookalike {
		return absent
	}
	return found
}

// findShortPhone takes what findPhone finds too weak: a number that is short,
// or has no punctuation.
func findShortPhone(value string) match {
	if countDigits(value) > 0 && redact.Text(value) == redact.Phone && findPhone(value) == absent {
		return whole
	}
	return absent
}

func findIP(value string) match {
	if _, err := netip.ParsePrefix(value); err == nil {
		return whole
	}
	if strings.Count(value, ".") < 3 && strings.Count(value, ":") < 2 {
		return absent
	}
	found := validated(ipPattern, 1, func(text string) bool {
		_, err := netip.ParseAddr(text)
		return err == nil
	})(value)
	if found == lookalike {
		return absent
	}
	return found
}

// validated finds a pattern that stands by itself and passes a check, such as a
// checksum. It counts digits first, which rules out most values faster than the pattern.
func validated(pattern *regexp.Regexp, minDigits int, valid func(string) bool) func(string) match {
	return func(value string) match {
		if countDigits(value) < minDigits || minDigits == 0 && !strings.Contains(value, ":") {
			return absent
		}
		found := absent
		for _, at := range pattern.FindAllStringIndex(value, -1) {
			before, text, after := value[:at[0]], value[at[0]:at[1]], value[at[1]:]
			switch {
			case isPartOfLongerCode(before, after):
			case !valid(text):
				found = lookalike
			case before == "" && after == "":
				return whole
			default:
				return within
			}
		}
		return found
	}
}

var (
	joinedBefore = regexp.MustCompile(`\d[-./:]$|\w-$`)
	joinedAfter  = regexp.MustCompile(`^(?:[-./:]?\d|-\w)`)
)

// isPartOfLongerCode reports whether a match is part of a longer code, such as a UUID.
func isPartOfLongerCode(before, after string) bool {
	return joinedBefore.MatchString(before[max(0, len(before)-2):]) || joinedAfter.MatchString(after)
}

// isCard checks the Luhn digit.
func isCard(text string) bool {
	digits, sum := digitsOf(text), 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i]-'0') << (i % 2)
		sum += digit/10 + digit%10
	}
	return sum%10 == 0
}

func isIBAN(text string) bool {
	rest := 0
	for _, r := range text[4:] + text[:4] {
		if isDigit(r) {
			rest = (rest*10 + int(r-'0')) % 97
		} else if r != ' ' {
			rest = (rest*100 + int(r-'A') + 10) % 97
		}
	}
	return rest == 1
}

func isSSN(text string) bool { return text[:3] != "000" && text[4:6] != "00" && text[7:] != "0000" }

// findField looks at the keys of JSON, which may have been cut short.
func findField(value string) match {
	if !strings.HasPrefix(value, "{") && !strings.HasPrefix(value, "[") {
		return absent
	}
	for _, field := range fieldPattern.FindAllStringSubmatch(value, -1) {
		if isPersonalField(field[1]) {
			return within
		}
	}
	return absent
}

func findStreet(value string) match {
	const maxWords, maxNumberDigits = 12, 5
	if !strings.ContainsFunc(value, isDigit) {
		return absent
	}
	parts := strings.FieldsFunc(fold(value), func(r rune) bool { return r == ' ' || r == ',' || r == '.' || r == '\n' })
	isNumber := func(part string) bool { return isDigit(rune(part[0])) && len(part) <= maxNumberDigits }
	isStreet := func(part string) bool { return street.has(part) || streetEnding.MatchString(part) }
	if len(parts) <= maxWords && slices.ContainsFunc(parts, isNumber) && slices.ContainsFunc(parts, isStreet) {
		return whole
	}
	return absent
}

// nameParts splits a value that is only a few words.
func nameParts(value string) []string {
	const maxBytes = 100
	notInName := func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(" .,'’-&/", r) }
	if len(value) > maxBytes || strings.ContainsFunc(value, notInName) {
		return nil
	}
	return strings.FieldsFunc(fold(value), func(r rune) bool { return !unicode.IsLetter(r) })
}

func isGivenName(word string) bool {
	_, found := loadVocabulary().ambiguous[entry{givenName, word}]
	return found
}

func findFullName(value string) match {
	if parts := nameParts(value); len(parts) >= 2 && slices.ContainsFunc(parts[:2], isGivenName) {
		return whole
	}
	return absent
}

func findGivenName(value string) match {
	if parts := nameParts(value); len(parts) == 1 && isGivenName(parts[0]) {
		return whole
	}
	return absent
}
