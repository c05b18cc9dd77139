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
  - name: users
    table: s.users
    primary_key: [username]
    columns:
      - {name: username, pii: true}  # its name suggests a user name
      - {name: email, pii: true}  # its name suggests an e-mail address
      - {name: notes, free_text: true}  # its name suggests text that people write
    metrics:
      - {name: row_count, sql: "count(*)", description: Number of rows}

  - name: visits
    table: s.visits
    columns:
      - {name: who, pii: true}  # it joins to "users.username"
      - page
    metrics:
      - {name: row_count, sql: "count(*)", description: Number of rows}
      - {name: distinct_who, sql: 'count(DISTINCT "who")', description: Number of distinct values of who}
    references:
      - {name: who, dataset: users, columns: {who: username}}

  - name: report
    table: s.report
    columns:
      - {name: c1, pii: true}  # it repeats the values of "users.username"
      - c2
    metrics:
      - {name: row_count, sql: "count(*)", description: Number of rows}

  - name: locked
    table: s.locked
    columns:
      - id
      - {name: colour, pii: true}  # its values could not be sampled
    metrics:
      - {name: row_count, sql: "count(*)", description: Number of rows}

default_role: analyst
roles:
  # Over HTTP, its key is the value of the variable. warehouse-mcp keygen makes one for each caller.
  - name: analyst
    datasets: "*"
    api_key_env: WAREHOUSE_MCP_KEY_ANALYST
    # masks:  # each shows this role a part of a value in place of its pseudonym; uncomment those that it needs
    #   users:
    #     email: domain
