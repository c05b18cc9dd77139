connection: {kind: postgres, dsn_env: DSN}
datasets:
  - {name: orders, table: orders, columns: [id, {name: note, pii_when: "region <> :home"}]}
  - {name: customers, table: customers, columns: [id]}
roles:
  - {name: analyst, datasets: []}
  - name: partner
    datasets: [orders]
    pseudonym_scope: ":tenant"
    row_filters:
      orders: id IN (SELECT id FROM customers)
      customers: region IN ::regions
keys:
  - {name: a, sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, role: partner, attributes: {regions: EU, tenant: [1]}}
  - {name: a, sha256: AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA, role: partnr, expires: 30/06/2027}
  - {name: "env:X", sha256: hunter2, role: analyst, expires: 2027-02-30}
  - {name: c, sha256: [], role: analyst, attributes: {a-b: 1, c: null, d: {e: f}}}
  - {name: d, sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855}
  - {name: e, role: analyst, sha256=hunter2}
  - hunter2
keys_file: missing.yaml
