package tools

import (
	"context"

	"warehouse-mcp/pkg/internal/query"
)

func listDatasets() tool {
	return tool{
		name:  "warehouse_list_datasets",
		title: "List datasets",
		description: "List the datasets that you can query, each with its description, grain (what one row is), " +
			"time column, connection, SQL dialect and metrics. Call this first. If the result has next_cursor, there are more.",
		parameters: listParameters(),
		readArguments: func(args *arguments) invocation {
			search, cursor := args.text("search"), args.text("cursor")
			return func(ctx context.Context, service Service, call query.Call) (query.Reply, error) {
				return service.ListDatasets(ctx, call, search, cursor)
			}
		},
	}
}

func listTables() tool {
	return tool{
		name:  "list_tables",
		title: "List tables",
		description: "List the tables that you can query, each with the number of rows that you can see. " +
			"Call this first. If the result has next_cursor, there are more.",
		parameters: listParameters(),
		readArguments: func(args *arguments) invocation {
			search, cursor := args.text("search"), args.text("cursor")
			return func(ctx context.Context, service Service, call query.Call) (query.Reply, error) {
				return service.ListTables(ctx, call, search, cursor)
			}
		},
	}
}

func listParameters() []parameter {
	return []parameter{
		optional("search", text("Text to look for, to shorten the list. Leave it out to list everything.")),
		optional("cursor", text("The next_cursor of the previous page.")),
	}
}
