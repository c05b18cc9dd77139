package query

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// RunSQL runs a caller's own query. connection may be empty if the role has
// only one.
func (s *Service) RunSQL(ctx context.Context, call Call, sql, connection string) (*Table, error) {
	return serve(ctx, s, call, func(ctx context.Context, v *visit) (*Table, error) {
		session, j, err := v.admitSQL(ctx, sql, connection)
		if err != nil {
			return nil, err
		}
		session.noteMasks(j)
		table, err := session.run(ctx, j)
		if err != nil {
			return nil, err
		}
		return session.reply(j, table, "", "aggregate, filter, or page with ORDER BY, LIMIT and OFFSET"), nil
	})
}

// noteMasks says where the query takes masked values for real ones.
func (s *session) noteMasks(j *job) {
	hasMasks := func(table dialect.TableRef) bool { return !table.CTE && s.views[table.Path[0]].HasMasks() }
	if slices.ContainsFunc(j.statement.Facts().Tables, hasMasks) {
		uses := policy.MaskUses(s.link.Dialect.Syntax(), s.views)
		uses.Trace(j.sql)
		j.note(uses.Notice())
	}
}

// admitSQL takes a caller's text through the guard.
func (v *visit) admitSQL(ctx context.Context, sql, connection string) (*session, *job, error) {
	if length, limit := utf8.RuneCountInString(sql), v.caller.Limits.MaxSQLChars; length > limit {
		return nil, nil, fault.New(fault.TooExpensive, "the SQL has %d characters, over the limit of %d", length, limit)
	}
	connection, err := v.pickConnection(connection)
	if err != nil {
		return nil, nil, err
	}
	sql = strings.TrimPrefix(sql, "\uFEFF")
	parsed := false
	defer func() { v.record.SQL = v.links[connection].Dialect.Syntax().Scrub(sql, parsed, v.access.Knows) }()
	if !v.caller.Role.RunSQL {
		return nil, nil, fault.New(fault.NotAllowed, "this role may not run SQL; ask for metrics instead")
	}
	s, err := v.open(ctx, connection)
	if err != nil {
		return nil, nil, err
	}
	j := s.newJob(0)
	if err := s.parse(ctx, j, sql); err != nil {
		return nil, nil, err
	}
	parsed = true
	facts := j.statement.Facts()
	for _, table := range facts.Tables {
		if grant := v.access.Dataset(strings.Join(table.Path, ".")); !table.CTE && grant != nil && grant.Connection != connection {
			return nil, nil, fault.New(fault.UnknownDataset, "dataset %s is on connection %s, not %s; a query reads one connection", grant.Name, grant.Connection, connection)
		}
	}
	return s, j, s.guard.Admit(facts, v.access.On(connection))
}

func (v *visit) pickConnection(name string) (string, error) {
	known := v.access.Connections
	switch {
	case len(known) == 0:
		return "", fault.New(fault.NotAllowed, "this role has no datasets")
	case name == "" && len(known) == 1:
		return known[0], nil
	case name == "":
		return "", fault.New(fault.InvalidArgument, "give the connection of the datasets that the SQL reads, one of: %s", strings.Join(known, ", "))
	case !slices.Contains(known, name):
		return "", fault.New(fault.InvalidArgument, "there is no connection %.80q; this role has: %s", name, strings.Join(known, ", "))
	}
	return name, nil
}
