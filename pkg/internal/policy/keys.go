package policy

// CheckKeys tries the keys' attributes on a catalog that was bound for the same
// datasets and roles. It needs no warehouse. Its error is a config.Problems.
func (p *Policy) CheckKeys(catalog *Catalog) error {
	b := &binding{Policy: p}
	b.checkAttributes(catalog)
	return b.found.err()
}
