# A SQLite file on a volume that every replica can mount.
image: {repository: warehouse-mcp, tag: dev}
config: |
  connection: {kind: sqlite, path: /data/shop.db}
  datasets:
    - {name: orders, table: orders, columns: [id, amount, {name: email, pii: true}]}
  roles:
    - {name: analyst, datasets: "*"}
  keys_file: keys.yaml
keysSecret: {name: warehouse-mcp-keys}
saltSecret: {name: warehouse-mcp}
dataVolume:
  persistentVolumeClaim: {claimName: shop, readOnly: true}
