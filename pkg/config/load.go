package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// loader holds one Load under way. Its maps hold what has been declared so far,
// faulty entries too, so that one mistake is reported once.
type loader struct {
	yamldoc.Reader
	config Config
	digest hash.Hash
	// sources names the files in the order of reading, as positions do.
	sources []string
	// read has every file that was asked for, found or not.
	read snapshot
	// texts holds those that were found. Each is read once, so that one load sees one version.
	texts map[string][]byte
	// skipStreams leaves a pipe unopened, which would block or take another reader's text.
	skipStreams bool
	// review is nil for a configuration that may be served.
	review *Review

	connections map[string]bool
	datasets    map[string]*declaredDataset
	queries     map[string]yamldoc.Position
	roles       map[string]*declaredRole
	// plainFilters holds, by text, the row filters that are valid on any dataset.
	plainFilters map[string]dependencies
	keyNames     map[string]yamldoc.Position
	// keyDigests gives the name of the key that has each digest.
	keyDigests map[string]string
	// earlierKeys holds those in force by name, so that both versions can share what has not changed.
	earlierKeys map[string]*Key
}

// Load reads the configuration at path, or the built-in one that "demo:NAME"
// names. Variables come from getenv. The error is a Problems that holds every
// mistake, in the order of the files.
func Load(path string, getenv func(string) string) (*Config, error) {
	return newLoader(getenv, newPacking()).load(path)
}

// newPacking is for the one list that can have 100,000 mappings: `keys`, or a keys file.
func newPacking() *yamldoc.Packing { return &yamldoc.Packing{Key: "keys"} }

func newLoader(getenv func(string) string, packing *yamldoc.Packing) *loader {
	return &loader{
		read:         snapshot{},
		texts:        map[string][]byte{},
		Reader:       yamldoc.Reader{Getenv: getenv, Packing: packing},
		digest:       sha256.New(),
		connections:  map[string]bool{},
		datasets:     map[string]*declaredDataset{},
		roles:        map[string]*declaredRole{},
		plainFilters: map[string]dependencies{},
		keyNames:     map[string]yamldoc.Position{},
		keyDigests:   map[string]string{},
	}
}

func (l *loader) load(path string) (*Config, error) {
	if root := l.readChain(path, yamldoc.Position{File: path}); root != nil {
		l.readConfig(root)
	}
	if l.Mistakes = l.review.excuse(l.Mistakes); len(l.Mistakes) > 0 {
		return nil, l.problems()
	}
	l.config.Demo, _ = demoName(path)
	l.config.SHA256, l.config.sources = hex.EncodeToString(l.digest.Sum(nil)), l.sources
	l.config.read = l.read
	config := l.config
	return &config, nil
}

func (l *loader) readConfig(root *yamldoc.Node) {
	f, c := l.Fields(root, configShape), &l.config
	c.Name = cmp.Or(l.optionalText(f["name"], "name"), "warehouse")
	c.Description = l.optionalText(f["description"], "description")
	c.Toolset = l.toolset(f["toolset"])
	c.Calendar = l.calendar(f["calendar"])
	l.readAllowLists(f)
	c.Server = l.server(f["server"])
	if path := l.optionalText(f["audit_log"], "audit_log"); path != "" {
		c.AuditLog = l.absolute(f["audit_log"], path)
	}
	c.AuditAttributes = l.auditAttributes(f["audit_attributes"])
	l.readConnections(root, f)
	c.Limits = l.limits(f["limits"], defaultLimits)
	l.readDatasets(f["datasets"])
	l.readQueries(f)
	l.readRoles(f["roles"], f["default_role"])
	l.readKeys(f["keys"], "keys")
	l.readKeysFile(f["keys_file"])
	l.addEnvironmentKeys()
	c.OIDC = l.oidc(f["oidc"])
	l.checkScopes()
	l.digestViews(f)
}

// problems sorts the mistakes, and drops those that aliases repeated.
func (l *loader) problems() Problems {
	slices.SortStableFunc(l.Mistakes, func(a, b yamldoc.Mistake) int {
		return cmp.Or(
			cmp.Compare(slices.Index(l.sources, a.At.File), slices.Index(l.sources, b.At.File)),
			cmp.Compare(a.At.Line, b.At.Line),
			cmp.Compare(a.At.Column, b.At.Column))
	})
	var problems Problems
	seen := map[yamldoc.Mistake]bool{}
	for _, mistake := range l.Mistakes {
		if !seen[mistake] {
			seen[mistake] = true
			problems = append(problems, Problem{Position(mistake.At), mistake.Message})
		}
	}
	return problems
}
