FROM golang:1.26-trixie AS build
WORKDIR /src
COPY . .
ARG VERSION
# Needed only where .git is not a folder, as in a worktree or a submodule.
ARG COMMIT
# DuckDB and SQLite are linked in through cgo.
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=1 go build -buildvcs=false -o /out/ \
    -ldflags="-s -w -X warehouse-mcp/pkg/cli.linkedVersion=$VERSION -X warehouse-mcp/pkg/cli.linkedCommit=${COMMIT:-$(scripts/commit.sh)}" \
    ./cmd/warehouse-mcp ./scripts/load-demo

# For docker-compose.yml only: a Postgres that loads the demo at its first start.
FROM postgres:15-trixie AS demo-postgres
COPY --from=build /out/load-demo /usr/local/bin/
COPY deploy/compose/load-demo.sh /docker-entrypoint-initdb.d/

# The same for deploy/compose/mariadb.yml. The loader needs the glibc of Ubuntu 24.04 or later.
FROM mariadb:11.4-noble AS demo-mariadb
COPY --from=build /out/load-demo /usr/local/bin/
COPY deploy/compose/load-demo-mariadb.sh /docker-entrypoint-initdb.d/

# This base has glibc, libstdc++ and CA certificates, and no shell. Its Debian release must be the build stage's.
FROM gcr.io/distroless/cc-debian13:nonroot AS gateway
COPY --from=build /out/warehouse-mcp /usr/local/bin/
# By number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8000
ENTRYPOINT ["/usr/local/bin/warehouse-mcp"]
CMD ["--config=/etc/warehouse-mcp/config.yaml", "--transport=http", "--host=0.0.0.0"]
