package policy

import (
	"slices"
	"strings"
	"testing"
)

func TestComputedColumnsMustStateTheirProtection(t *testing.T) {
	for column, want := range map[string]string{
		`sql: "id + 1"`:                               "",
		`sql: "lower(EMAIL)"`:                         "raw values of email",
		`sql: "lower(email)", pii: false`:             "",
		`sql: "lower(email)", free_text: true`:        "raw values of email",
		`sql: "lower(note)"`:                          "raw values of note",
		`sql: "lower(note)", free_text: true`:         "",
		`sql: "to_json(people)"`:                      "raw values of email",
		`sql: "to_json(people.*)"`:                    "raw values of email",
		`sql: "(SELECT max(phone) FROM crm.contact)"`: "raw values of phone",
		`sql: "id +"`:                                 "column x",
		`sql: "$1"`:                                   "parameters",
	} {
		_, err := newPolicy(t, `
datasets:
  - {name: a, table: people, columns: [id, {name: email, pii: true}, {name: note, free_text: true}, {name: x, `+column+`}]}
  - {name: b, table: contact, columns: [{name: phone, pii: true}]}
roles: [{name: r, datasets: "*"}]`)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", column, err, want)
		}
	}
}

func TestWhatDependsOnSomethingHiddenIsHidden(t *testing.T) {
	p, err := newPolicy(t, `
datasets:
  - name: orders
    table: orders
    time_column: customer.since
    primary_key: [id]
    columns: [id, customer_id, cost, price, {name: margin, sql: price - cost}]
    metrics:
      - {name: sales, sql: sum(price)}
      - {name: margins, sql: sum(margin)}
      - {name: per_customer, sql: "count(*) / (SELECT count(*) FROM customers)"}
    references: [{name: customer, dataset: customers, columns: {customer_id: id}}]
  - {name: customers, table: customers, primary_key: [id], columns: [id, since]}
roles:
  - {name: all, datasets: "*"}
  - {name: some, datasets: [orders], hidden_columns: {orders: [id, cost]}}`)
	if err != nil {
		t.Fatal(err)
	}
	for role, want := range map[string][]string{
		"all":  {"id", "customer_id", "cost", "price", "margin", "sales", "margins", "per_customer", "customer", "id", "customer.since"},
		"some": {"customer_id", "price", "sales", ""},
	} {
		grant := p.Access(p.config.Role(role)).Dataset("orders")
		var got []string
		for _, column := range grant.Columns {
			got = append(got, column.Name)
		}
		for _, metric := range grant.Metrics {
			got = append(got, metric.Name)
		}
		for _, reference := range grant.References {
			got = append(got, reference.Name)
		}
		if got = append(append(got, grant.PrimaryKey...), grant.TimeColumn); !slices.Equal(got, want) {
			t.Errorf("role %s sees %q", role, got)
		}
	}
}
