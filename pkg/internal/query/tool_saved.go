package query

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query/saved"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// verifyTimeout bounds the wait for a warehouse to say which saved queries a role can run.
const verifyTimeout = 10 * time.Second

// savedCall is what a statement of a saved query has beside its SQL.
type savedCall struct {
	*saved.Statement
	plan *saved.Plan
	// given is all the text that came from the caller.
	given string
}

// RunSavedQuery runs a saved query that HasSavedQuery gives the caller's role.
func (s *Service) RunSavedQuery(ctx context.Context, call Call, name string, arguments saved.Arguments) (*Table, error) {
	call = s.forSavedQuery(call, name)
	return serve(ctx, s, call, func(ctx context.Context, c *toolCall, execute executor) (*Table, error) {
		stmt, err := c.savedStatement(ctx, name, arguments)
		if err != nil {
			return nil, err
		}
		table, err := execute(ctx, stmt)
		if err != nil {
			return nil, err
		}
		for i, column := range table.Columns {
			// Some engines name a column after its expression, which may hold a placeholder.
			if strings.Contains(column, dialect.ReservedPrefix+"_") && !c.access.Knows(strings.ToLower(column)) {
				table.Columns[i] = "column_" + strconv.Itoa(i+1)
			}
		}
		return c.tableReply(stmt, table, "call it with narrower arguments"), nil
	})
}

func (c *toolCall) savedStatement(ctx context.Context, name string, arguments saved.Arguments) (*statement, error) {
	query := c.service.saved.Query(name)
	if query == nil || !c.caller.Role.AllQueries && !slices.Contains(c.caller.Role.Queries, name) {
		return nil, fault.New(fault.InvalidArgument, "there is no tool %.64q", name)
	}
	c.record.Connection = query.Connection
	c.recordSQL(c.service.warehouses[query.Connection], query.SQL.Text, true)
	views, plan, err := c.savedPlan(ctx, query)
	if err != nil {
		return nil, err
	}
	given := slices.Concat(slices.Collect(maps.Values(arguments))...)
	if chars, limit := utf8.RuneCountInString(strings.Join(given, "")), c.caller.Limits.MaxSQLChars; chars > limit {
		return nil, fault.New(fault.TooExpensive, "the arguments have %d characters, over the limit of %d", chars, limit)
	}
	bound, err := plan.Bind(arguments)
	if err != nil {
		return nil, err
	}
	if err := c.countLookups(bound.LookedUp); err != nil {
		return nil, err
	}
	stmt := c.newStatement(views, 0)
	stmt.sql, stmt.arguments, stmt.saved = bound.SQL, bound.Values, &savedCall{bound, plan, strings.Join(given, "\x00")}
	if bound.LookedUp != nil {
		stmt.addNotices("The comparison with " + strings.Join(plan.LookedUpColumns(), ", ") +
			" was a lookup: it matched the exact raw value, which was counted and audited.")
	}
	return stmt, nil
}

func (c *toolCall) savedPlan(ctx context.Context, query *config.Query) (*roleViews, *saved.Plan, error) {
	views, err := c.open(ctx, query.Connection)
	if err != nil {
		return nil, nil, err
	}
	role := saved.NewRole(c.service.policy, c.access, query.Connection, views.byDataset)
	datasets, refusal := c.service.saved.Datasets(query.Name, role)
	if refusal != nil {
		return nil, nil, cannotRun(refusal)
	}
	c.recordDatasets(datasets)
	if err := views.checkOnline(datasets...); err != nil {
		return nil, nil, err
	}
	plan := c.service.saved.For(query.Name, role, datasets)
	if plan.Refusal != nil {
		return nil, nil, cannotRun(plan.Refusal)
	}
	return views, plan, nil
}

// cannotRun keeps the reason from the caller, who did not write the SQL, where it may name what is hidden from them.
func cannotRun(refusal *saved.Refusal) error {
	if refusal.IsPublic {
		const public = "this role cannot run this saved query: %s; only the gateway's operator can mend it"
		return fault.New(fault.InvalidArgument, public, refusal.Reason)
	}
	return fault.New(fault.NotAllowed, "this role cannot run this saved query; the gateway's operator can find the cause with check")
}

func errHazardousArguments() error {
	return fault.New(fault.InvalidArgument, "with these arguments the query could fail on rows that this role cannot see, so it was not run; "+
		"try values of an ordinary size, no zero to divide by, and no pattern that ends in a backslash")
}

// guardSavedSQL parses a call's text. The plan has held the query to the allow-lists, which placeholders would not pass.
func (c *toolCall) guardSavedSQL(ctx context.Context, stmt *statement, checked *checkedSQL) (err error) {
	views := *stmt.views
	views.guard, checked.saved, checked.traced = stmt.saved.plan.Guard, stmt.saved, stmt.saved.Traced
	if checked.parsed, err = c.parse(ctx, &views, stmt.sql, stmt.tokens); err == nil && stmt.saved.Spelled.SQL != "" {
		checked.spelled, err = c.parse(ctx, &views, stmt.saved.Spelled.SQL, stmt.tokens)
	}
	if err != nil && fault.From(err).Code == fault.SyntaxError {
		return cannotRun(&saved.Refusal{})
	}
	return err
}

// matchedViews gives the view of each reference that has a lookup, by its offset. The values join the statement's.
func (v *roleViews) matchedViews(stmt *statement, checked *checkedSQL) map[int]*policy.MatchedView {
	if stmt.saved == nil || len(stmt.saved.Matches) == 0 {
		return nil
	}
	facts, mayName, matched := checked.parsed.Facts(), v.mayName(checked), map[int]*policy.MatchedView{}
	reads := func(column string) bool { return facts.AllColumns || mayName(column) }
	stmt.arguments = slices.Clip(stmt.saved.Values)
	for _, table := range facts.Tables {
		if matches := stmt.saved.Matches[table.Span.Start]; matches != nil {
			matched[table.Span.Start] = v.byDataset[table.Path[0]].Matching(v.warehouse.Dialect, matches, reads, stmt.argument)
		}
	}
	return matched
}

// HasSavedQuery reports whether a role is given a saved query: by its name, or by "*" if it can run it.
// It is for a call by name, so the engine is asked again about one that it has refused.
func (s *Service) HasSavedQuery(ctx context.Context, role *config.Role, name string) bool {
	return s.hasSavedQuery(ctx, role, name, 0)
}

func (s *Service) hasSavedQuery(ctx context.Context, role *config.Role, name string, refusalLasts time.Duration) bool {
	query := s.saved.Query(name)
	if query == nil || !role.AllQueries {
		return query != nil && slices.Contains(role.Queries, name)
	}
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	plan, seen := s.planFor(role, query)
	if plan != nil {
		if refusal, err := plan.Verify(ctx, s.warehouses[query.Connection].Backend, refusalLasts); err == nil {
			return refusal == nil
		}
	}
	return s.saved.MayRun(name, seen, s.options.Config)
}

// planFor does not wait for a warehouse. The plan is nil if the role lacks a dataset, or one is offline.
func (s *Service) planFor(role *config.Role, query *config.Query) (*saved.Plan, *saved.Role) {
	var views map[string]*policy.View
	if catalog := s.knownCatalog(s.warehouses[query.Connection]); catalog != nil {
		views = catalog.Views(role)
	}
	seen := saved.NewRole(s.policy, s.policy.Access(role), query.Connection, views)
	datasets, refusal := s.saved.Datasets(query.Name, seen)
	if refusal != nil || slices.ContainsFunc(datasets, func(name string) bool { return views[name] == nil }) {
		return nil, seen
	}
	return s.saved.For(query.Name, seen, datasets), seen
}

// SavedQueries lists the names of those that a role is given.
func (s *Service) SavedQueries(ctx context.Context, role *config.Role) []string {
	if !role.AllQueries {
		return slices.DeleteFunc(slices.Clone(role.Queries), func(name string) bool { return s.saved.Query(name) == nil })
	}
	const atOnce = 4
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(atOnce)
	names := make([]string, len(s.options.Config.Queries))
	for i, query := range s.options.Config.Queries {
		group.Go(func() error {
			return fault.Contain(func() error {
				if s.hasSavedQuery(ctx, role, query.Name, time.Minute) {
					names[i] = query.Name
				}
				return nil
			})
		})
	}
	if err := group.Wait(); err != nil {
		s.options.Log.Error("a saved query could not be checked", "role", role.Name, "error", err)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// lookupWays says how the role can look up any of the columns, which are as masknotice lists them. It is empty if no tool can.
func (c *toolCall) lookupWays(ctx context.Context, columns string) string {
	var names, ways []string
	const mostNamed = 3
	isWanted := func(column string) bool { return slices.Contains(strings.Split(columns, ", "), column) }
	for _, name := range c.service.SavedQueries(ctx, c.caller.Role) {
		plan, _ := c.service.planFor(c.caller.Role, c.service.saved.Query(name))
		if plan != nil && plan.Refusal == nil && len(names) < mostNamed && slices.ContainsFunc(plan.LookedUpColumns(), isWanted) {
			names = append(names, name)
		}
	}
	if names != nil {
		ways = append(ways, "call "+strings.Join(names, " or "))
	}
	if c.service.options.Config.Toolset != config.ToolsetTables {
		ways = append(ways, howToLookUp)
	}
	return strings.Join(ways, ", or ")
}

// describeLookups tells how to look up each column for which the role has a way.
func (c *toolCall) describeLookups(ctx context.Context, view *policy.View, columns []ColumnDescription) {
	for i, column := range columns {
		if !view.Protection(column.Name).Lookup {
			continue
		}
		if ways := c.lookupWays(ctx, view.Name+"."+column.Name); ways != "" {
			columns[i].Lookup = "To find a value that you already know, " + ways + "."
		}
	}
}
