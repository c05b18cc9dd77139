connections: {hr: {kind: sqlite, path: staff.sqlite}}
datasets:
  - name: staff
    connection: hr
    table: people
    primary_key: [id]
    time_column: hired
    columns:
      - id
      - GIVEN
      - {name: email, pii: true}
      - salary
      - dept
      - hired
      - {name: title, pii_when: salary < 15}
      - {name: notes, free_text: true}
      - region
      - {name: full_name, sql: given || ' ' || family}
      - {name: contact, sql: lower(email), pii: true}
      - {name: dept_region, sql: (SELECT region FROM depts WHERE depts.id = people.dept)}
    metrics: [{name: payroll, sql: sum(salary)}, {name: heads, sql: count(*)}, {name: people, sql: count(DISTINCT email)}]
    references: [{name: unit, dataset: depts, columns: {dept: id}}]
  - {name: depts, connection: hr, table: depts, primary_key: [id], columns: [id, name, budget, region]}
  - name: pay
    summary: {of: staff, by: [dept], person: id, min_group: 3, means: {salary: {step: 5}}}
queries:
  - {name: richer, description: Who earns more, parameters: [{name: than, type: integer}], sql: "SELECT id FROM staff WHERE salary > {{than}}"}
  - {name: by_email, description: One person, parameters: [{name: email, type: text}], sql: "SELECT dept FROM staff WHERE email = {{email}}"}
roles:
  - {name: admin, datasets: "*", pii_clearance: true}
  - name: manager
    datasets: [staff, depts]
    queries: "*"
    row_filters: {staff: "region = :region", depts: true}
    masks: {staff: {salary: {bucket: 20}}}
    lookups: {staff: [email]}
  - {name: finance, datasets: [pay, depts]}
  - {name: dashboard, datasets: [depts], run_sql: false}
