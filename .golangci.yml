version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    lll:
      line-length: 140
    # The layout of docs/contributing.md. An entry allows a folder and all below it, or with $ just that package.
    depguard:
      rules:
        sql:
          files: ["**/pkg/internal/sql/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/xwb1989/sqlparser # for conditions, which mean the same on every engine
            - warehouse-mcp/pkg/internal/fault
            - warehouse-mcp/pkg/internal/sql/
            - warehouse-mcp/pkg/internal/suggest
        policy:
          files: ["**/pkg/internal/policy/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/sync
            - warehouse-mcp/pkg/config
            - warehouse-mcp/pkg/internal/auth
            - warehouse-mcp/pkg/internal/engine$
            - warehouse-mcp/pkg/internal/fault
            - warehouse-mcp/pkg/internal/policy/
            - warehouse-mcp/pkg/internal/sql/
            - warehouse-mcp/pkg/internal/suggest
        query:
          files: ["**/pkg/internal/query/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: warehouse-mcp/pkg/internal/edge/, desc: the edge calls query}
            - {pkg: warehouse-mcp/pkg/internal/operator/, desc: commands call query}
        edge:
          files: ["**/pkg/internal/edge/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: warehouse-mcp/pkg/internal/engine, desc: the edge reaches a warehouse only through query}
            - {pkg: warehouse-mcp/pkg/internal/operator/, desc: commands are not served}
            - {pkg: warehouse-mcp/pkg/internal/policy, desc: the edge reaches a policy only through query}
            - {pkg: warehouse-mcp/pkg/internal/sql/, desc: the edge does not read SQL}
        below-query:
          files:
            - "**/pkg/config/**"
            - "**/pkg/internal/{auth,chart,engine,fault,jsonquote,limits,observe,redact,socket,suggest,yamldoc}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: warehouse-mcp/pkg/internal/edge/, desc: it lies earlier in the way of a call}
            - {pkg: warehouse-mcp/pkg/internal/operator/, desc: it lies earlier in the way of a call}
            - {pkg: warehouse-mcp/pkg/internal/policy, desc: it lies earlier in the way of a call}
            - {pkg: warehouse-mcp/pkg/internal/query, desc: it lies earlier in the way of a call}
        list-of-engines:
          files: ["**/pkg/internal/**", "**/pkg/config/**", "!**/pkg/internal/operator/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: warehouse-mcp/pkg/internal/engine/all, desc: only gateway and the commands pick an engine}
        # Only an engine's own folder and the list may import it. A new engine needs a row here and below.
        no-engine:
          files: ["**/pkg/**", "!**/pkg/internal/engine/{all,bigquery,duckdb,mysql,postgres,sqlite}/**", "!$test"]
          list-mode: lax
          allow:
            - warehouse-mcp/pkg/internal/engine/all
            - warehouse-mcp/pkg/internal/engine/result
          deny: &engines
            - {pkg: warehouse-mcp/pkg/internal/engine/, desc: an engine is imported only by its own folder and by engine/all}
        bigquery:
          files: ["**/pkg/internal/engine/bigquery/**", "!$test"]
          list-mode: lax
          allow: [warehouse-mcp/pkg/internal/engine/bigquery, &result warehouse-mcp/pkg/internal/engine/result]
          deny: *engines
        duckdb:
          files: ["**/pkg/internal/engine/duckdb/**", "!$test"]
          list-mode: lax
          allow: [warehouse-mcp/pkg/internal/engine/duckdb, *result, &child warehouse-mcp/pkg/internal/engine/child]
          deny: *engines
        mysql:
          files: ["**/pkg/internal/engine/mysql/**", "!$test"]
          list-mode: lax
          allow: [warehouse-mcp/pkg/internal/engine/mysql, *result]
          deny: *engines
        postgres:
          files: ["**/pkg/internal/engine/postgres/**", "!$test"]
          list-mode: lax
          allow: [warehouse-mcp/pkg/internal/engine/postgres, *result]
          deny: *engines
        sqlite:
          files: ["**/pkg/internal/engine/sqlite/**", "!$test"]
          list-mode: lax
          allow: [warehouse-mcp/pkg/internal/engine/sqlite, *result, *child]
          deny: *engines
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^config\.(Column\.(PII|PIIStated|PIIWhen|FreeText)|Role\.PIIClearance)$
          msg: ask for a policy.Protection
        - pattern: ^config\.(BigQuery|DuckDB|MySQL|Postgres|SQLite)$
          msg: give the engine's descriptor or dialect.Traits a field
  exclusions:
    presets:
      - std-error-handling
      - comments
    rules:
      - {linters: [forbidigo], path: _test\.go$}
      - {linters: [forbidigo], path: ^pkg/config/|^pkg/internal/policy/protection\.go$, text: policy\.Protection}
      - {linters: [forbidigo], path: ^pkg/config/|^pkg/internal/engine/|^pkg/cli/init_engines\.go$, text: descriptor}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
