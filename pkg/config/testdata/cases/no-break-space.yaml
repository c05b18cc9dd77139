name: acme
toolset: tables
