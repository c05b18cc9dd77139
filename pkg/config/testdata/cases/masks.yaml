connection: {kind: duckdb, path: data.duckdb}
calendar: {time_zone: europe/berlin}
datasets:
  - {name: users, table: users, columns: [id, a, b, c, d, e, f, g, h, i, j, {name: email, pii: true}, {name: tenant, conditions_only: true}]}
  - {name: staff, table: staff, columns: [id, {name: phone, pii: true}]}
roles:
  - name: support
    datasets: [users]
    masks:
      usres: {a: blank}
      users:
        emial: domain
        tenant: blank
        a: domian
        b: scramble
        c: last
        d: {year: 4}
        e: {last: 0}
        f: {first: 1, last: 1}
        g: {bucket: -5}
        h: {bucket: "1,000"}
        i:
        j: last 4
      staff: [phone]
    lookups: {users: [id, email, nope], staff: [phone]}
    visible_columns: {users: [id, idd], staff: []}
  - {name: both, datasets: [users], visible_columns: {users: [id]}, hidden_columns: {users: [a]}, masks: }
  - {name: lost, datasets: [users], visible_columns: {users: }}
