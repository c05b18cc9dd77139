package query

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/query/semantic"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// request is where a call names datasets. It is read only if the call is refused.
type request struct {
	dataset string
	// metrics may be those of other datasets, as in orders.revenue.
	metrics []string
	// sql is read by its tokens, unless the parser has found its tables.
	sql, connection string
	tables          []dialect.TableRef
	isParsed        bool
}

// ForDataset notes a name that the call gives, for Refuse. The tools note their own.
func (call Call) ForDataset(name string) Call {
	call.request.dataset = name
	return call
}

// ForSQL is ForDataset for the names in a text.
func (call Call) ForSQL(sql, connection string) Call {
	call.request.sql, call.request.connection = sql, connection
	return call
}

// forSavedQuery changes nothing if no saved query has the name.
func (s *Service) forSavedQuery(call Call, name string) Call {
	if query := s.saved.Query(name); query != nil {
		return call.ForSQL(query.SQL.Text, query.Connection)
	}
	return call
}

func (call Call) forMetrics(request *semantic.Request) Call {
	call.request.dataset, call.request.metrics = request.Dataset, request.Metrics
	return call
}

// noteTables keeps the tables of a text that is one query.
func (r *request) noteTables(facts *dialect.Facts) {
	r.tables, r.isParsed = facts.Tables, facts.Statements == 1 && facts.Verb == "" && !facts.OnlyLexed
}

// requested lists the configured datasets that the call named, whether or not its role has them. It holds no text of the caller's.
func (c *toolCall) requested() []string {
	r, p := &c.request, c.service.policy
	names := slices.Concat(c.record.Datasets, p.DatasetsNamed("", []string{r.dataset}))
	for _, metric := range r.metrics {
		if dataset, _, isQualified := strings.Cut(metric, "."); isQualified {
			names = append(names, p.DatasetsNamed("", []string{dataset})...)
		}
	}
	if r.isParsed {
		seen := sqltext.Set{}
		for _, table := range r.tables {
			if key := strings.Join(table.Path, dialect.PathSeparator); !table.CTE && !seen[key] {
				seen[key], names = true, append(names, p.DatasetsNamed(c.record.Connection, table.Path)...)
			}
		}
	} else if r.sql != "" {
		for name := range c.syntaxOf(r.connection).TableNames(firstBytes(r.sql, 4*c.caller.Limits.MaxSQLChars)) {
			names = append(names, p.DatasetsNamed("", []string{name})...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func firstBytes(text string, n int) string { return text[:min(n, len(text))] }

// syntaxOf is that of the call's connection, or of a likely one if the call never got so far.
func (c *toolCall) syntaxOf(connection string) sqltext.Syntax {
	for _, name := range slices.Concat([]string{c.record.Connection, connection}, c.access.Connections) {
		if warehouse := c.service.warehouses[name]; warehouse != nil {
			return warehouse.Dialect.Syntax()
		}
	}
	return sqltext.Syntax{}
}
