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
	"warehouse-mcp/pkg/internal/sql/dialect"
)

const (
	// contactTimeout is how long a silent warehouse gets before it counts as down.
	contactTimeout = 10 * time.Second
	askTimeout     = 10 * time.Minute
)

// Check is what has been found out about one configuration.
type Check struct {
	config *config.Config
	policy *policy.Policy
	// inSQL holds the mistakes that no warehouse is needed to find.
	inSQL config.Problems
	// findings has an entry for each connection.
	findings []finding
}

type finding struct {
	state    string
	problems config.Problems
	warnings []string
}

// New parses the SQL in cfg.
func New(cfg *config.Config) *Check {
	c := &Check{config: cfg}
	dialects := map[string]dialect.Dialect{}
	for _, connection := range cfg.Connections {
		dialects[connection.Name] = all.Dialect(connection.Kind)
		c.findings = append(c.findings, finding{state: "not contacted"})
	}
	var err error
	c.policy, err = policy.New(cfg, dialects, "")
	c.inSQL, _ = errors.AsType[config.Problems](err)
	return c
}

// AskWarehouses holds the datasets against each warehouse. It fails only if ctx ends.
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
		message := fmt.Sprintf("connection %s %s: %s", connection.Name, state, operatorText(err))
		return finding{state: state, problems: config.Problems{{At: connection.At, Message: message}}}
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	b, err := all.Open(ctx, connection, getenv)
	if err != nil {
		return failed("cannot be opened", err)
	}
	defer b.Close()
	if err := ping(ctx, b); err != nil {
		return failed("is down", err)
	}
	f := finding{state: "ok"}
	if catalog, err := c.policy.Bind(ctx, connection.Name, b); err == nil {
		f.warnings = c.caveats(ctx, b, catalog)
	} else {
		problems, ok := errors.AsType[config.Problems](err)
		if !ok {
			return failed("is down", err)
		}
		f = finding{state: "has mistakes", problems: slices.DeleteFunc(problems, c.followsFromSQL)}
	}
	f.warnings = append(f.warnings, excessPrivileges(ctx, b)...)
	return f
}

// followsFromSQL knows an engine's complaint about SQL that did not even parse.
func (c *Check) followsFromSQL(problem config.Problem) bool {
	return slices.ContainsFunc(c.inSQL, func(earlier config.Problem) bool { return earlier.At == problem.At })
}

func ping(ctx context.Context, b engine.Backend) error {
	ctx, cancel := context.WithTimeout(ctx, contactTimeout)
	defer cancel()
	err := b.Ping(ctx)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("no answer within %s", contactTimeout)
	}
	return err
}

func excessPrivileges(ctx context.Context, b engine.Backend) []string {
	sentences, err := b.ExcessPrivileges(ctx)
	if err != nil {
		return []string{"cannot tell what the login may do: " + operatorText(err)}
	}
	return sentences
}

func operatorText(err error) string {
	if failure, ok := errors.AsType[*engine.Failure](err); ok {
		return cmp.Or(failure.Engine, failure.Summary)
	}
	return err.Error()
}

// Err returns every mistake so far as a config.Problems, in the order of the lines.
func (c *Check) Err() error {
	all := slices.Clone(c.inSQL)
	for _, f := range c.findings {
		all = append(all, f.problems...)
	}
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b config.Problem) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line, a.At.Column-b.At.Column)
	})
	return all
}
