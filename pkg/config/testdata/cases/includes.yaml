connection: {kind: duckdb, path: data.duckdb}
datasets:
  - {name: users, table: users, columns: [id, team, age, {name: email, pii: true}]}
  - {name: orders, table: orders, columns: [id, user_id]}
  - {name: ages, summary: {of: users, by: [team], person: id, min_group: 3, means: {age: {step: 1}}}}
roles:
  - {name: a, includes: [b]}
  - {name: b, includes: [c, nobody]}
  - {name: c, includes: [a, c]}
  - {name: plain, datasets: [users]}
  - {name: cleared, datasets: [users], pii_clearance: true, run_sql: false}
  - {name: tenant, datasets: [users], row_filters: {users: team = :team}}
  - {name: star, datasets: "*", includes: [plain, cleared, plain]}
  - {name: narrower, includes: [plain], masks: {users: {email: blank}}, row_filters: {users: id > 5}}
  - {name: chained, datasets: [orders], includes: [tenant], row_filters: {orders: user_id IN (SELECT id FROM users)}}
  - {name: summarized, datasets: [ages]}
  - {name: resummarized, includes: [summarized], row_filters: {users: id > 5}}
  - {name: keyed, includes: [tenant], api_key_env: KEY_ANALYST}
  - {name: empty}
