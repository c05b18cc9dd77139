package config

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// maxChain also ends a cycle through symbolic links, whose paths all differ.
const maxChain = 16

// readChain returns the file's top-level mapping over those that it extends.
func (l *loader) readChain(path string, namedAt yamldoc.Position) *yamldoc.Node {
	switch {
	case slices.Contains(l.sources, path):
		l.Fail(namedAt, "extends forms a cycle: %s -> %s", strings.Join(l.sources, " -> "), path)
		return nil
	case len(l.sources) == maxChain:
		l.Fail(namedAt, "extends chains more than %d files; is there a cycle?", maxChain)
		return nil
	}
	root := l.parseFile(path, namedAt)
	if root == nil {
		return nil
	}
	if root.Kind != yamldoc.Map {
		l.Fail(root.At, "the configuration must be a mapping with connection, datasets and roles, not %s", root.Kind)
		return nil
	}
	extends := root.Value("extends")
	if extends == nil {
		return root
	}
	basePath := l.text(extends, "extends")
	if basePath == "" {
		return nil
	}
	if _, builtIn := demoName(basePath); !builtIn {
		basePath = l.review.base(extends, basePath)
	}
	base := l.readChain(basePath, extends.At)
	if base == nil {
		return nil
	}
	return overlay(root, base)
}

func overlay(top, base *yamldoc.Node) *yamldoc.Node {
	replaced := map[string]bool{}
	for _, pair := range top.Pairs {
		replaced[pair.Key] = true
	}
	if replaced["connection"] || replaced["connections"] {
		replaced["connection"], replaced["connections"] = true, true
	}
	merged := &yamldoc.Node{At: top.At, Kind: yamldoc.Map, Pairs: slices.Clone(top.Pairs)}
	for _, pair := range base.Pairs {
		if !replaced[pair.Key] {
			merged.Pairs = append(merged.Pairs, pair)
		}
	}
	return merged
}
