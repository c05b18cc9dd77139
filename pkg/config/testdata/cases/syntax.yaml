name: "acme
sha256: hunter2
