// Package check owns the operator's examination of a configuration: its SQL, its
// warehouses, and the report of what each role can see.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/all"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// inspectTimeout bounds the questions about a login and its tables.
const inspectTimeout = 10 * time.Minute

// Check is what has been found out about one configuration.
type Check struct {
	config *config.Config
	policy *policy.Policy
	// parseProblems holds the mistakes that no warehouse is needed to find.
	parseProblems config.Problems
	// findings has an entry for each connection.
	findings []finding
	queries  *queryFindings

	// The rest are indexes, which keep the reports quick with many roles and datasets.
	roleNames, datasetNames []string
	datasets                map[string]*config.Dataset
	// computed holds each dataset's computed columns.
	computed    map[string][]config.Column
	conditions  conditions
	whenByGrant map[*policy.Grant][]string
}

type finding struct {
	state    string
	problems config.Problems
	warnings []string
	// notes tell of what is only slow.
	notes []string
}

// New parses the SQL in cfg.
func New(cfg *config.Config) *Check {
	c := &Check{config: cfg}
	c.index()
	for range cfg.Connections {
		c.findings = append(c.findings, finding{state: "not contacted"})
	}
	var err error
	c.policy, err = Policy(cfg)
	c.parseProblems, _ = errors.AsType[config.Problems](err)
	c.parseQueries()
	return c
}

// Policy is policy.New for a policy that is only read, and so needs no salt.
func Policy(cfg *config.Config) (*policy.Policy, error) {
	dialects := map[string]dialect.Dialect{}
	for _, connection := range cfg.Connections {
		dialects[connection.Name] = all.Dialect(connection.Kind)
	}
	return policy.New(cfg, dialects, "")
}

func (c *Check) index() {
	c.datasets, c.computed = map[string]*config.Dataset{}, map[string][]config.Column{}
	c.conditions, c.whenByGrant = conditions{}, map[*policy.Grant][]string{}
	for _, role := range c.config.Roles {
		c.roleNames = append(c.roleNames, role.Name)
	}
	for i, d := range c.config.Datasets {
		c.datasetNames, c.datasets[d.Name] = append(c.datasetNames, d.Name), &c.config.Datasets[i]
		for _, column := range d.Columns {
			if column.SQL.Text != "" {
				c.computed[d.Name] = append(c.computed[d.Name], column)
			}
		}
	}
}

// holders lists the roles that have a dataset.
func (c *Check) holders(dataset string) (roles []*config.Role) {
	for i := range c.config.Roles {
		if role := &c.config.Roles[i]; c.policy.Access(role).Dataset(dataset) != nil {
			roles = append(roles, role)
		}
	}
	return roles
}

func (c *Check) someRoles(names []string) string { return someOf(names, c.roleNames, "roles") }

// AskWarehouses checks the datasets against each warehouse. It fails only if ctx ends.
func (c *Check) AskWarehouses(ctx context.Context, getenv func(string) string) error {
	var group sync.WaitGroup
	for i, connection := range c.config.Connections {
		group.Go(func() { c.findings[i] = c.ask(ctx, connection, getenv) })
	}
	group.Wait()
	return ctx.Err()
}

func (c *Check) ask(ctx context.Context, connection config.Connection, getenv func(string) string) finding {
	failed := func(state string, err error) finding {
		message := fmt.Sprintf("connection %s %s: %s", connection.Name, state, engine.OperatorText(err))
		return finding{state: state, problems: config.Problems{{At: connection.At, Message: message}}}
	}
	backend, err := all.Open(ctx, connection, getenv)
	if err != nil {
		return failed("cannot be opened", err)
	}
	defer backend.Close()
	catalog, err := query.Probe(ctx, c.policy, connection, backend, nil, c.datasetNames)
	if err != nil {
		return failed("is down", err)
	}
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	found := finding{state: "ok", warnings: append(c.caveats(ctx, backend, catalog), excessPrivileges(ctx, backend)...)}
	found.notes = c.keptBarriers(catalog)
	for _, note := range slices.Concat(catalog.WithheldMetrics(c.policy), catalog.NeedlessSettings()) {
		found.warnings = append(found.warnings, config.Problems{note}.Error())
	}
	if problems, hasMistakes := errors.AsType[config.Problems](catalog.Err()); hasMistakes {
		found.state, found.problems = "has mistakes", slices.DeleteFunc(problems, c.alreadyReported)
	}
	c.verifyQueries(ctx, connection.Name, backend, catalog, &found)
	return found
}

// alreadyReported is true of a complaint about SQL that did not even parse.
func (c *Check) alreadyReported(problem config.Problem) bool {
	return slices.ContainsFunc(c.parseProblems, func(earlier config.Problem) bool { return earlier.At == problem.At })
}

func excessPrivileges(ctx context.Context, b engine.Backend) []string {
	sentences, err := b.ExcessPrivileges(ctx)
	if err != nil {
		return []string{"cannot tell what the login may do: " + engine.OperatorText(err)}
	}
	return sentences
}

// Err returns every mistake so far as a config.Problems, in the order of the lines.
func (c *Check) Err() error {
	problems := slices.Clone(c.parseProblems)
	for _, f := range c.findings {
		problems = append(problems, f.problems...)
	}
	if len(problems) == 0 {
		return nil
	}
	slices.SortStableFunc(problems, func(a, b config.Problem) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line, a.At.Column-b.At.Column)
	})
	return problems
}
