// Package policy owns each role's view of each dataset: which columns and
// metrics exist for it, and the SQL that filters rows and masks values.
//
// It works in three stages. New needs no warehouse: it gives each role an Access,
// with a Protection for each column. Bind checks one connection's datasets against
// its engine, and gives a Catalog of Views, or brings one up to date. For each query, View.CTE writes a
// view's SQL with placeholders, and Values gives a key's values for them.
package policy

import (
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
)

// Policy is a configuration's access rules.
type Policy struct {
	config   *config.Config
	salt     string
	guards   map[string]guard.Guard
	datasets map[string]*dataset
	// byTableName is keyed by the last part of a table's name, in lower case.
	byTableName map[string][]*dataset
	access      map[string]*Access
	conditions  *conditionCache
	// redactedByRole holds the columns that a role has under the mask redact.
	redactedByRole map[columnID]bool
}

// New reads the SQL in cfg with each connection's dialect. Its error is a
// config.Problems, and the policy is then fit only for finding more of them.
func New(cfg *config.Config, dialects map[string]dialect.Dialect, salt string) (*Policy, error) {
	p := &Policy{
		config:         cfg,
		salt:           salt,
		guards:         map[string]guard.Guard{},
		datasets:       map[string]*dataset{},
		byTableName:    map[string][]*dataset{},
		access:         map[string]*Access{},
		conditions:     &conditionCache{},
		redactedByRole: maskedBy(cfg, config.MaskRedact),
	}
	for connection, d := range dialects {
		p.guards[connection] = guard.Guard{Dialect: d, Functions: cfg.AllowedFunctions, Types: cfg.AllowedTypes, Operators: cfg.AllowedOperators}
	}
	var problems config.Problems
	parsedMetrics := map[metricText]snippet{}
	for i := range cfg.Datasets {
		declared := &cfg.Datasets[i]
		d, mistakes := parseDataset(declared, p.guards[declared.Connection], parsedMetrics)
		p.datasets[declared.Name], problems = d, append(problems, mistakes...)
		if declared.Table != nil {
			key := strings.ToLower(lastPart(declared.Table))
			p.byTableName[key] = append(p.byTableName[key], d)
		}
	}
	for _, d := range p.datasets {
		p.traceInputs(d)
		p.traceNeeds(d)
		problems = append(problems, d.checkComputedColumns()...)
	}
	shared := newSharedGrants(cfg.Datasets)
	for i := range cfg.Roles {
		p.access[cfg.Roles[i].Name] = p.newAccess(&cfg.Roles[i], shared)
	}
	return p, asError(problems)
}

// Access returns what a role of the configuration can see.
func (p *Policy) Access(role *config.Role) *Access { return p.access[role.Name] }

// Guard returns the guard of a connection.
func (p *Policy) Guard(connection string) guard.Guard { return p.guards[connection] }
