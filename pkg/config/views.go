package config

import (
	"crypto/sha256"
	"fmt"
	"io"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// SameViews reports whether two loaded configurations declare the same datasets,
// queries, roles, calendar and allow-lists. What a warehouse said of one then holds for the other.
func (c *Config) SameViews(other *Config) bool { return c.views != "" && c.views == other.views }

type entryDigest [sha256.Size]byte

// digestViews leaves out positions, which move when a key is added above.
func (l *loader) digestViews(f yamldoc.Fields) {
	digest := sha256.New()
	l.config.entries = map[string]map[string]entryDigest{}
	for _, list := range []string{"datasets", "queries", "roles"} {
		fmt.Fprint(digest, list)
		l.config.entries[list] = l.digestEntries(digest, f[list])
	}
	for _, key := range []string{"calendar", "allowed_functions", "allowed_types", "allowed_operators"} {
		l.writeNode(digest, f[key])
	}
	// The same text names other files once a configuration has moved.
	for _, d := range l.config.Datasets {
		fmt.Fprintf(digest, "%q", d.Files)
	}
	l.config.views = string(digest.Sum(nil))
}

// digestEntries returns the digest of each entry of a list, by name, and writes them to w in order.
func (l *loader) digestEntries(w io.Writer, list *yamldoc.Node) map[string]entryDigest {
	if !list.Is(yamldoc.List) {
		return nil
	}
	byName := map[string]entryDigest{}
	for entry := range list.All() {
		digest := sha256.New()
		l.writeNode(digest, entry)
		sum := entryDigest(digest.Sum(nil))
		byName[l.scalarText(entry.Value("name"))] = sum
		fmt.Fprintf(w, "%x", sum)
	}
	return byName
}

// scalarText reports no mistakes, since the loader has.
func (l *loader) scalarText(n *yamldoc.Node) (text string) {
	if n.Is(yamldoc.Scalar) {
		text, _ = (&yamldoc.Reader{Getenv: l.Getenv}).Text(n, "")
	}
	return text
}

func (l *loader) writeNode(w io.Writer, n *yamldoc.Node) {
	if n == nil {
		n = &yamldoc.Node{}
	}
	fmt.Fprintf(w, "%d %d %d %q", n.Kind, len(n.Items), len(n.Pairs), l.scalarText(n))
	for _, item := range n.Items {
		l.writeNode(w, item)
	}
	for _, pair := range n.Pairs {
		fmt.Fprintf(w, "%q", pair.Key)
		l.writeNode(w, pair.Value)
	}
}
