package main

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"warehouse-mcp/pkg/demo"
)

// bigQueryTypes goes by a standard type's first word. The standard's TIMESTAMP
// has no zone, which BigQuery calls DATETIME.
var bigQueryTypes = map[string]bigquery.FieldType{
	"BIGINT": bigquery.IntegerFieldType, "INTEGER": bigquery.IntegerFieldType, "BOOLEAN": bigquery.BooleanFieldType,
	"DECIMAL": bigquery.NumericFieldType, "NUMERIC": bigquery.NumericFieldType, "DOUBLE": bigquery.FloatFieldType,
	"REAL": bigquery.FloatFieldType,
	"TEXT": bigquery.StringFieldType, "DATE": bigquery.DateFieldType, "TIMESTAMP": bigquery.DateTimeFieldType,
}

// loadBigQuery fills target, a PROJECT.DATASET that exists, with one load job
// for each table. It replaces nothing that is already there. An endpoint gets no
// credentials.
func loadBigQuery(ctx context.Context, tables []demo.Table, target, endpoint string) error {
	dot := strings.LastIndexByte(target, '.')
	if dot < 1 || dot == len(target)-1 {
		return fmt.Errorf("%q is not PROJECT.DATASET", target)
	}
	var options []option.ClientOption
	if endpoint != "" {
		const apiPath = "/bigquery/v2"
		options = append(options, option.WithEndpoint(strings.TrimSuffix(strings.TrimRight(endpoint, "/"), apiPath)+apiPath+"/"),
			option.WithoutAuthentication())
	}
	client, err := bigquery.NewClient(ctx, target[:dot], options...)
	if err != nil {
		return err
	}
	defer client.Close()
	for _, table := range tables {
		if err := uploadTable(ctx, client.Dataset(target[dot+1:]), table); err != nil {
			return fmt.Errorf("table %s was not loaded: %w", table.Name, err)
		}
	}
	return nil
}

func uploadTable(ctx context.Context, dataset *bigquery.Dataset, table demo.Table) error {
	var rows bytes.Buffer
	if err := table.WriteCSV(&rows); err != nil {
		return err
	}
	source := bigquery.NewReaderSource(&rows)
	source.AllowQuotedNewlines = true
	for _, column := range table.Columns {
		standard, _, _ := strings.Cut(strings.ReplaceAll(column.Type, "(", " "), " ")
		fieldType, known := bigQueryTypes[standard]
		if !known {
			return fmt.Errorf("column %s has the type %s, which the loader does not know", column.Name, column.Type)
		}
		source.Schema = append(source.Schema, &bigquery.FieldSchema{Name: column.Name, Type: fieldType, Required: !column.Nullable})
	}
	loader := dataset.Table(table.Name).LoaderFrom(source)
	loader.WriteDisposition = bigquery.WriteEmpty
	// A demo's table is small enough for one request.
	loader.MediaOptions = []googleapi.MediaOption{googleapi.ChunkSize(0)}
	job, err := loader.Run(ctx)
	if err != nil {
		return err
	}
	status, err := job.Wait(ctx)
	if err != nil {
		return err
	}
	return status.Err()
}
