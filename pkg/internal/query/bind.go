package query

import (
	"context"
	"slices"

	"warehouse-mcp/pkg/internal/engine"
)

// bind joins compiled SQL to one key's values, caps and budget. The SQL's notices
// join the statement here, since they take room from its rows.
func (c *toolCall) bind(ctx context.Context, stmt *statement, compiled *compiledSQL) (engine.Query, error) {
	values, err := c.service.policy.Values(compiled.parameters, c.caller)
	if err != nil {
		return engine.Query{}, err
	}
	stmt.addNotices(compiled.notices...)
	stmt.addNotices(c.lookupAdvice(ctx, compiled.comparedLookups))
	if compiled.inUTC && stmt.views.warehouse.Dialect.Traits().AtUTC != nil { // no other engine leaves its zone
		stmt.addNotices(utcNotice(stmt.views.warehouse.Backend.TimeZone()))
	}
	query := engine.Query{
		SQL: compiled.sql.SQL, NamesSQL: compiled.sql.NamesSQL, Views: compiled.sql.Views, Tables: compiled.tables,
		Shape: compiled.repeats,
		UTC:   compiled.inUTC, HidesRows: compiled.hidesRows, HidesSizes: compiled.hidesSizes,
		Values: slices.Concat(stmt.arguments, values), Caps: stmt.caps, Role: c.caller.Role.Name, Key: c.caller.Name,
	}
	compiled.exemption.applyTo(&query.Caps)
	if c.caller.Limits.BytesPerDay > 0 {
		query.Reserve = c.reserveBytes(stmt.views)
	}
	return query, nil
}
