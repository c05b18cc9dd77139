package config

import (
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// lister makes a KeyListing. Its mistakes are only counted; Load reports them.
type lister struct {
	*loader
	listing *KeyListing
}

var (
	// keysBlock matches a top-level `keys`, up to the next top-level key.
	keysBlock = regexp.MustCompile(`(?m)^keys:.*(\n([ \t#-].*|\r?$))*`)
	// requiredKeys tells a configuration with a mistake from a file that is none.
	requiredKeys = regexp.MustCompile(`(?s)\bdatasets"?:.*\broles"?:|\broles"?:.*\bdatasets"?:`)
	// keyField tells a list of keys with a mistake from a file that is none.
	keyField        = regexp.MustCompile(`\b(sha256|role)"?:`)
	stringOrComment = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|(?m:^|\s)#.*`)
	wordPattern     = regexp.MustCompile(`\w+`)
	digestPattern   = regexp.MustCompile(`[0-9a-fA-F]{64}`)
)

func (l lister) list(path string, served *Config) {
	l.listing.read = l.read
	root := l.readChain(path, yamldoc.Position{})
	f := l.Fields(root, configShape)
	topLevelValid := root != nil && len(l.Mistakes) == 0
	keys := f["keys"]
	if topLevelValid {
		l.listing.inlineRead, l.listing.rolesRead = true, true
	} else {
		keys = l.recoverKeys(keys, served)
	}
	if keys != nil {
		l.listing.inlineRead = l.listKeys(keys, keys.At.File)
	}
	l.listRoles(f["roles"])

	// While the name of the keys file cannot be read, or leads nowhere, the file in force is used.
	file, mistakes := served.keysFile, len(l.Mistakes)
	if name := l.optionalText(f["keys_file"], ""); name != "" {
		if _, found := l.readSource(relativeTo(f["keys_file"], name), yamldoc.Position{}); found {
			file = relativeTo(f["keys_file"], name)
		}
	} else if topLevelValid && len(l.Mistakes) == mistakes {
		file = ""
	}
	l.listing.fileRead = file == "" || l.listKeys(l.parseFile(file, yamldoc.Position{}), file)
}

// recoverKeys searches the files of a configuration whose top level has a mistake,
// and returns its `keys` if they can be read alone.
func (l lister) recoverKeys(keys *yamldoc.Node, served *Config) *yamldoc.Node {
	if keys != nil {
		l.noteDigests(keys.At.File)
	}
	var hasDigest, isConfig, someMissing bool
	for _, path := range slices.Concat(l.sources, served.sources) {
		if path == served.keysFile {
			continue
		}
		text, found := l.readSource(path, yamldoc.Position{})
		someMissing = someMissing || !found || len(text) == 0
		// Under extends, the keys may be in any file. One that is no longer a configuration proves no removal.
		isConfig = isConfig || requiredKeys.Match(text) && (path == served.sources[0] || served.hasKeyIn(path))
		// A base file's keys are ignored where `keys` overrides them.
		if keys == nil {
			hasDigest = l.noteDigests(path) || hasDigest
			if block := keysBlock.Find(text); block != nil {
				keys = l.Parse(path, block).Value("keys")
			}
		}
	}
	l.listing.inlineRead = !someMissing && (hasDigest || isConfig)
	l.listing.rolesRead = !someMissing && isConfig
	if l.listing.rolesRead {
		l.noteVariables(served.Roles[0].At.File)
	}
	return keys
}

// listKeys reports whether n, which is in file, is recognisably a list of keys.
func (l lister) listKeys(n *yamldoc.Node, file string) bool {
	mistakes := len(l.Mistakes)
	for _, item := range l.Items(unlessNull(n), "") {
		f := l.Fields(item, keyShape)
		entry := &Key{Name: l.text(f["name"], ""), Role: l.text(f["role"], ""), Expires: l.expiry(f["expires"])}
		entry.Attributes = l.attributes(f["attributes"])
		clear(l.keyDigests) // a digest that is given twice is listed twice
		digests := l.digests(f["sha256"], entry.Name)
		if len(digests) > 0 {
			l.add(Credential{Name: entry.Name}, entry)
		}
		for _, digest := range digests {
			l.add(Credential{Digest: digest}, entry)
		}
	}
	valid := n != nil && len(l.Mistakes) == mistakes
	if !valid || l.hasMistakeIn(file) {
		return l.noteDigests(file) || valid || keyField.Match(l.texts[file])
	}
	return valid
}

func (l lister) hasMistakeIn(file string) bool {
	return slices.ContainsFunc(l.Mistakes, func(m yamldoc.Mistake) bool { return m.At.File == file })
}

func (l lister) listRoles(n *yamldoc.Node) {
	mistakes := len(l.Mistakes)
	for _, item := range l.nonEmptyItems(n, "") {
		f := l.Fields(item, roleShape)
		role := l.text(f["name"], "")
		l.listing.roles[role] = role != ""
		if variable := l.text(f["api_key_env"], ""); variable != "" {
			l.add(Credential{Name: environmentPrefix + variable}, &Key{Role: role})
		}
	}
	if len(l.Mistakes) > mistakes {
		l.noteVariables(n.At.File)
	}
}

func (l lister) add(credential Credential, entry *Key) {
	l.listing.entries[credential] = append(l.listing.entries[credential], entry)
}

// noteDigests notes the digests that a file mentions, and reports whether there are any.
func (l lister) noteDigests(file string) (hasDigest bool) {
	for _, digest := range digestPattern.FindAllString(l.withoutComments(file), -1) {
		l.listing.mentioned[strings.ToLower(digest)], hasDigest = true, true
	}
	return hasDigest
}

// noteVariables notes each word of a file as an api_key_env key that it may still have.
func (l lister) noteVariables(file string) {
	for _, word := range wordPattern.FindAllString(l.withoutComments(file), -1) {
		l.listing.mentioned[environmentPrefix+word] = true
	}
}

// withoutComments also expands the variables that are set.
func (l lister) withoutComments(file string) string {
	text := stringOrComment.ReplaceAllStringFunc(strings.TrimPrefix(string(l.texts[file]), "\uFEFF"), func(match string) string {
		if match[0] == '"' {
			return match
		}
		return " "
	})
	text, _ = (&yamldoc.Reader{Getenv: l.Getenv}).Text(&yamldoc.Node{Kind: yamldoc.Scalar, Text: text}, "")
	return text
}

func (c *Config) hasKeyIn(file string) bool {
	return slices.ContainsFunc(c.Keys, func(key Key) bool { return key.At.File == file })
}
