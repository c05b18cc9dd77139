connection: {kind: sqlite, path: a.db}
datasets:
  - {name: staff, table: staff, columns: [id, team, salary], excluded_rows_public: true}
  - {name: live, sql: SELECT id FROM staff, columns: [id], excluded_rows_public: perhaps}
  - name: pay
    summary: {of: staff, by: [team], person: id, min_group: 5, means: {salary: {step: 1000}}}
    excluded_rows_public: true
roles: [{name: all, datasets: "*"}]
