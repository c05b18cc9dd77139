name: acme
