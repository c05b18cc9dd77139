# Written by warehouse-mcp init, from the catalog and a sample of rows. Read it before you serve it.
#
#   pii: true         callers get a pseudonym, which still counts and joins
#   free_text: true   e-mail addresses and phone numbers are removed; names stay
#
# The marks are guesses, each with its reason. Callers cannot see a column or a dataset that you delete.

connection:
  kind: postgres
  dsn_env: DSN

datasets:
  - name: invoices
    table: s.invoices
    time_column: created_at
    primary_key: [id]
    columns:
      - id
      - updated_at
      - created_at
      - code
      - total
      - tax_rate
    metrics:
      - {name: row_count, sql: "count(*)", description: Number of rows}
      - {name: sum_total, sql: 'sum("total")', description: Sum of total}
      - {name: avg_tax_rate, sql: 'avg("tax_rate")', description: Average of tax_rate}

  # The foreign key from "invoice_code" to invoices is no reference: it does not lead to a primary key.
  # The foreign key from "wrong_kind" to invoices is no reference: the types of its ends differ.
  - name: invoice_lines
    table: s.invoice_lines
    time_column: invoice.created_at
    columns:
      - invoice_id
      - invoice_code
      - wrong_kind
      - unit_price
      - quantity
    metrics:
      - {name: row_count, sql: "count(*)", description: Number of rows}
      - {name: total_value, sql: 'sum("unit_price" * "quantity")', description: Sum of unit_price times quantity}
      - {name: avg_unit_price, sql: 'avg("unit_price")', description: Average of unit_price}
      - {name: sum_quantity, sql: 'sum("quantity")', description: Sum of quantity}
      - {name: distinct_invoice, sql: 'count(DISTINCT "invoice_id")', description: Number of distinct values of invoice_id}
    references:
      - {name: invoice, dataset: invoices, columns: {invoice_id: id}}

default_role: analyst
roles:
  # Over HTTP, its key is the value of the variable. warehouse-mcp keygen makes one for each caller.
  - name: analyst
    datasets: "*"
    api_key_env: WAREHOUSE_MCP_KEY_ANALYST
