package policy

import (
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// CheckKeys tries the keys' attributes on a catalog that was bound for the same
// datasets and roles. It needs no warehouse. Its error is a config.Problems.
func (p *Policy) CheckKeys(catalog *Catalog) error { return asError(p.keyProblems(catalog)) }

func (p *Policy) keyProblems(catalog *Catalog) (problems config.Problems) {
	for _, key := range p.config.Keys {
		for _, use := range catalog.attributes[key.Role] {
			for _, text := range key.Attributes[use.name].Values {
				if _, err := schema.Parse(text, use.t); err != nil {
					const mismatch = "key %s: attribute %s does not fit the column that role %s compares it with: %v"
					problems = append(problems, problem(key.At, mismatch, key.Name, use.name, key.Role, err)...)
				}
			}
		}
	}
	return problems
}
