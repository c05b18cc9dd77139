package main

import (
	"reflect"
	"strings"
	"testing"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/option"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/demo"
)

func TestLoadBigQuery(t *testing.T) {
	standIn := testenv.BigQuery(t)
	client, err := bigquery.NewClient(t.Context(), testenv.BigQueryProject, option.WithEndpoint(standIn.URL+"/bigquery/v2/"),
		option.WithoutAuthentication())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range demo.Names() {
		tables, target := demo.Tables(name), testenv.BigQueryProject+"."+name
		for i := range tables {
			tables[i].Rows = tables[i].Rows[:min(len(tables[i].Rows), 20)]
		}
		if err := loadBigQuery(t.Context(), tables, target, standIn.URL); err != nil {
			t.Fatal(err)
		}
		if err := loadBigQuery(t.Context(), tables, target, standIn.URL); err == nil || !strings.Contains(err.Error(), "Already Exists") {
			t.Errorf("a second load gives %v", err)
		}
		for _, table := range tables {
			wantLoaded(t, client, name, table)
		}
	}
	if err := loadBigQuery(t.Context(), nil, "no-dataset", standIn.URL); err == nil {
		t.Error("a target without a dataset was accepted")
	}
}

// wantLoaded checks how many values each column has.
func wantLoaded(t *testing.T, client *bigquery.Client, dataset string, table demo.Table) {
	t.Helper()
	var counts []string
	var got, want []bigquery.Value
	for i, column := range table.Columns {
		var filled int64
		for _, row := range table.Rows {
			if row[i] != "" {
				filled++
			}
		}
		counts, want = append(counts, "count(`"+column.Name+"`)"), append(want, filled)
	}
	job, err := client.Query("SELECT " + strings.Join(counts, ", ") + " FROM " + dataset + "." + table.Name).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	rows, err := job.Read(t.Context())
	if err == nil {
		err = rows.Next(&got)
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the columns of %s have %v values, %v; want %v", table.Name, got, err, want)
	}
}
