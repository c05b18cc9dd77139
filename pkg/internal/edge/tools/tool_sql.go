package tools

import (
	"context"

	"warehouse-mcp/pkg/internal/query"
)

const sqlRules = "CTEs, joins, subqueries, windows and set operations work. " +
	"Writes, several statements, parameters, system catalogs and file access do not. "

func runSQL() tool {
	return tool{
		name:  "warehouse_run_sql",
		title: "Run SQL",
		description: "Run one SELECT, for questions that no metric answers. Use dataset names as table names, with no schema, " +
			"and write in the dialect that warehouse_list_datasets gives. " + sqlRules + tableResult,
		parameters:    []parameter{required("sql", text("One SELECT statement over the datasets.")), connectionParameter()},
		runsSQL:       true,
		readArguments: readSQLArguments,
	}
}

func runQuery(severalConnections bool) tool {
	t := tool{
		name:  "run_query",
		title: "Run a query",
		description: "Run one SELECT. Use the names from list_tables, with no schema, and write in the dialect that " +
			"describe_table gives. " + sqlRules + tableResult,
		parameters:    []parameter{required("sql", text("One SELECT statement over the tables."))},
		runsSQL:       true,
		readArguments: readSQLArguments,
	}
	if severalConnections {
		t.parameters = append(t.parameters, connectionParameter())
	}
	return t
}

func connectionParameter() parameter {
	return optional("connection", text("The connection to query. Needed only if you can see several; one query cannot span two."))
}

func readSQLArguments(args *arguments) invocation {
	sql, connection := args.text("sql"), args.text("connection")
	return func(ctx context.Context, service Service, call query.Call) (query.Reply, error) {
		return service.RunSQL(ctx, call, sql, connection)
	}
}
