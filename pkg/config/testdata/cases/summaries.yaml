connection: {kind: duckdb, path: data.duckdb}
datasets:
  - name: staff
    table: staff
    columns: [id, team, people, salary, {name: email, pii: true}, {name: note, free_text: true}, {name: title, pii_when: id > 1}]
  - {name: pay, summary: {of: staff, by: [team], person: id, min_group: 3, means: {salary: {step: 1}}}}
  - {name: a, summary: {of: staff}}
  - {name: b, summary: {of: staf, by: [team], person: id, min_group: 2, means: {salary: {step: 1}}}}
  - {name: c, summary: {of: pay, by: [team], person: id, min_group: 3, means: {salary: {step: 1}}}}
  - {name: d, summary: {of: staff, by: [email, note, title, people, id, tema], person: id, min_group: 3, means: {salary: {step: 0}}}}
  - {name: e, summary: {of: staff, by: [salary], person: idd, min_group: 3, means: {salary: {step: 1}, slary: {}, team: 1000}}}
  - {name: f, table: f, columns: [team], summary: {of: staff, by: [], person: id, min_group: 3, means: {}}}
  - name: g
    summary: {of: staff, by: [team], person: id, min_group: 3, means: {salary: {step: 1}}}
    metrics: [{name: mean_salary, sql: avg(salary)}]
roles:
  - {name: unfiltered_source, datasets: [pay], row_filters: {pay: true}}
  - {name: filtered_summary, datasets: [pay], row_filters: {staff: true, pay: people > 5}}
  - {name: subquery, datasets: [staff], row_filters: {staff: team IN (SELECT team FROM pay)}}
  - {name: unpooled, datasets: [pay], visible_columns: {pay: [team, salary]}}
  - {name: blanked, datasets: [pay], masks: {pay: {pooled: blank}}}
