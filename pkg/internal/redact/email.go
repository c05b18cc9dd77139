package redact

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// atSigns are the spellings of @: also in a URL, in a URL inside a URL, and in JSON.
// result.Builder passes over ASCII text that has no @, % or backslash.
var atSigns = []string{"@", "＠", "%40", "%2540", `\u0040`}

var atSign = `(?:` + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(atSigns, " ")), " ", "|") + `)`

func hasAtSign(text []byte) bool {
	return slices.ContainsFunc(atSigns, func(sign string) bool {
		return bytes.IndexByte(text, sign[0]) >= 0 && bytes.Contains(text, []byte(sign))
	})
}

// stringHasAtSign is hasAtSign without the conversion, which would copy every text that is redacted.
func stringHasAtSign(text string) bool {
	return slices.ContainsFunc(atSigns, func(sign string) bool { return strings.Contains(text, sign) })
}

const (
	apostrophes = `'’`
	// addressLetters has the character that stands for a byte which is not UTF-8. Inside an address that was a letter.
	addressLetters = letters + wideAlphanumerics + "\uFFFD"
	// localSymbols has the backslash for the sake of JSON's escapes of letters.
	localSymbols = `._%+@＠．\\`

	// separatingEscape is a JSON escape that is no part of an address.
	separatingEscape = `\\(?:["\\/bfnrt]|u004[1-9A-Fa-f]|u(?:00[0135-9ABab]|[2-9A-Fa-f]` + hex + `{2})` + hex + `)`

	// fileEndings are no top-level domains. Any other ending may be a private domain, or a slip of the finger.
	fileEndings = `png jpg jpeg gif svg webp avif heic bmp ico tif tiff psd eps pdf doc docx xls xlsx ppt pptx odt rtf txt csv tsv
		json xml yaml yml toml ini conf log sql htm html css scss js mjs jsx ts tsx php wav ogg flac avi mkv webm mp3 mp4
		ttf otf woff woff2 tar tgz gz bz2 xz rar jar whl deb rpm exe dll dmg apk bin bak tmp parquet service`
)

var emailSteps = []step{
	{separatingEscape, `<=\0>`},
	keepFileNames,
	// An address that is set in Chinese or Thai ends where their letters begin.
	replaceAddresses(addressLetters),
	// One that is written in them has no such end, and takes the words around it along.
	replaceAddresses(addressLetters + unspacedLetters),
}

// fileName is what follows the @ of logo@2x.png, but not that of ana@example.com.pdf.
var fileName = `[A-Za-z0-9-]+(?:\.[0-9][A-Za-z0-9-]*)*(?:\.min)?(?:\.` + anyWord(fileEndings) + `)+`

var keepFileNames = step{`(` + atSign + `)(` + fileName + `\.?(?:[^` + addressLetters + `0-9.．@＠%\\-]|$))`, `\1<>\2`}

// replaceAddresses reads a word from its start to its last domain, so addresses
// that run into each other go as one. Quotes before it stay.
func replaceAddresses(alphabet string) step {
	var (
		local  = alphabet + `0-9\-` + localSymbols
		letter = `(?:[` + alphabet + `]|\\u` + hex + `{4})`
		label  = `(?:[` + alphabet + `0-9-]|\\u` + hex + `{4})+`
	)
	return step{
		`((?:^|[^` + local + apostrophes + `])[@＠` + apostrophes + `]*)` +
			`[` + alphabet + `0-9._%+．\\-][` + local + apostrophes + `]*` + atSign + `(?:` + label + `[.．])+` +
			`(?:xn--[a-z0-9]+|` + letter + `{2,})`,
		`\1` + Email,
	}
}
