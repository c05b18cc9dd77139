package tools

import (
	"context"

	"warehouse-mcp/pkg/internal/query"
)

const describedPolicy = "A column's mask says what you get in place of its real values, row_policy whether you see only some " +
	"of the rows, and summary how the rows were grouped and rounded. "

func describeDataset() tool {
	return tool{
		name:  "warehouse_describe_dataset",
		title: "Describe a dataset",
		description: "Show a dataset's columns with their types and meanings, its metrics, its references to other datasets " +
			"and three sample rows. " + describedPolicy + "A column's lookup says how to find a real value in it. " +
			"Call it before you query a dataset, rather than guessing names.",
		parameters:    []parameter{required("dataset", text("A name from warehouse_list_datasets."))},
		readArguments: readDescribeArguments("dataset"),
	}
}

func describeTable() tool {
	return tool{
		name:  "describe_table",
		title: "Describe a table",
		description: "Show a table's columns with their types and meanings, its references to other tables, its SQL dialect " +
			"and three sample rows. " + describedPolicy + "Call it before you query a table, rather than guessing names.",
		parameters:    []parameter{required("table", text("A name from list_tables."))},
		readArguments: readDescribeArguments("table"),
	}
}

func readDescribeArguments(parameter string) func(*arguments) invocation {
	return func(args *arguments) invocation {
		name := args.text(parameter)
		return func(ctx context.Context, service Service, call query.Call) (query.Reply, error) {
			return service.DescribeDataset(ctx, call, name)
		}
	}
}
