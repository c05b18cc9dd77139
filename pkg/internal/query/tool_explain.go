package query

import "context"

// Explain takes a query as far as RunSQL would before it runs it, and returns
// the SQL for the engine. That text holds the policy, so it is for the operator
// alone. It holds placeholders for the pseudonym key and attributes.
func (s *Service) Explain(ctx context.Context, call Call, sql, connection string) (string, error) {
	return serve(ctx, s, call.ForSQL(sql, connection), func(ctx context.Context, c *toolCall, _ executor) (string, error) {
		stmt, err := c.callerStatement(ctx, sql, connection)
		if err != nil {
			return "", err
		}
		compiled, err := c.compile(ctx, stmt)
		if err != nil {
			return "", err
		}
		defer compiled.release()
		query, err := c.bind(ctx, stmt, compiled)
		return query.SQL, err
	})
}
