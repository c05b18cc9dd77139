package query

import "context"

// Explain takes a query as far as RunSQL would before it runs it, and returns
// the SQL for the engine. That text holds the policy, so it is for the operator
// alone. It holds placeholders for the pseudonym key and attributes.
func (s *Service) Explain(ctx context.Context, call Call, sql, connection string) (string, error) {
	return serve(ctx, s, call, func(ctx context.Context, c *toolCall, _ executor) (string, error) {
		stmt, err := c.callerStatement(ctx, sql, connection)
		if err != nil {
			return "", err
		}
		checked, err := c.guard(ctx, stmt)
		if err != nil {
			return "", err
		}
		compiled, err := stmt.views.rewrite(checked, c.rewriteOptions(stmt))
		if err != nil {
			return "", err
		}
		query, err := c.bind(stmt, compiled)
		return query.SQL, err
	})
}
