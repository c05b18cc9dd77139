package config

import (
	"maps"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/yamldoc"
)

const (
	maxConnections   = 10_000
	maxMemoryLimitMB = 1 << 24
	maxBytes         = 1<<53 - 1
)

// Kind names a warehouse engine.
type Kind string

// The engines.
const (
	Postgres Kind = "postgres"
	MySQL    Kind = "mysql" // and MariaDB
	DuckDB   Kind = "duckdb"
	SQLite   Kind = "sqlite"
	BigQuery Kind = "bigquery"
)

// connectionKind is what a configuration knows of one engine.
type connectionKind struct {
	// shape lists the connection's keys. Each has one meaning for every kind that takes it.
	shape                 yamldoc.Shape
	defaultMaxConnections int
	// The other defaults are zero for a kind that lacks the key.
	defaultMemoryLimitMB, defaultBytesBilled int
}

// connectionKinds has a row for each engine in internal/engine/all.
var connectionKinds = map[Kind]connectionKind{
	Postgres: {
		shape: yamldoc.Shape{What: "a postgres connection", Required: []string{"kind", "dsn_env"}, Optional: []string{"max_connections"}},

		defaultMaxConnections: 10,
	},
	MySQL: {
		shape: yamldoc.Shape{What: "a mysql connection", Required: []string{"kind", "dsn_env"}, Optional: []string{"max_connections"}},

		defaultMaxConnections: 10,
	},
	DuckDB: {
		shape: yamldoc.Shape{
			What:     "a duckdb connection",
			Required: []string{"kind"},
			Optional: []string{"path", "allowed_paths", "attach", "max_connections", "memory_limit_mb"},
		},
		defaultMaxConnections: 4,
		defaultMemoryLimitMB:  2048,
	},
	SQLite: {
		shape: yamldoc.Shape{What: "a sqlite connection", Required: []string{"kind", "path"}, Optional: []string{"max_connections"}},

		defaultMaxConnections: 4,
	},
	BigQuery: {
		shape: yamldoc.Shape{
			What:     "a bigquery connection",
			Required: []string{"kind", "project"},
			Optional: []string{"location", "dataset", "maximum_bytes_billed", "endpoint", "max_connections"},
		},
		defaultMaxConnections: 20,
		defaultBytesBilled:    1_000_000_000,
	},
}

// Kinds lists the kinds of connection, sorted.
func Kinds() []Kind { return slices.Sorted(maps.Keys(connectionKinds)) }

func (l *loader) readConnections(root *yamldoc.Node, f yamldoc.Fields) {
	one, many := f["connection"], f["connections"]
	switch {
	case one != nil && many != nil:
		l.Fail(many.At, "write connection or connections, not both")
	case one != nil:
		l.addConnection("default", one)
	case many == nil || many.Kind == yamldoc.Map && len(many.Pairs) == 0:
		l.Fail(root.At, "the configuration needs a connection")
	default:
		for _, pair := range l.Pairs(many, "connections") {
			l.checkName(pair.At, pair.Key, "a connection's name", labelNames)
			l.addConnection(pair.Key, pair.Value)
		}
	}
}

func (l *loader) addConnection(name string, n *yamldoc.Node) {
	l.connections[name] = true
	c := Connection{At: Position(n.At), Name: name, Kind: l.readKind(n)}
	if kind, known := connectionKinds[c.Kind]; known {
		f := l.Fields(n, kind.shape)
		l.readConnectionKeys(&c, kind, f)
		if kind.readsFiles() {
			l.readLake(&c, n.At, f)
		}
	}
	l.config.Connections = append(l.config.Connections, c)
}

// readConnectionKeys reads the keys of every kind. f holds only those of kind's shape, so the others stay zero.
func (l *loader) readConnectionKeys(c *Connection, kind connectionKind, f yamldoc.Fields) {
	c.MaxConnections = l.Count(f["max_connections"], "max_connections", maxConnections, kind.defaultMaxConnections)
	c.DSNEnv = l.name(f["dsn_env"], "dsn_env", variableNames)
	c.Path, c.Demo = l.databaseFile(f["path"])
	c.MemoryLimitMB = l.Count(f["memory_limit_mb"], "memory_limit_mb", maxMemoryLimitMB, kind.defaultMemoryLimitMB)
	c.Project = l.name(f["project"], "project", projectNames)
	c.Location = l.name(f["location"], "location", labelNames)
	c.Dataset = l.name(f["dataset"], "dataset", labelNames)
	c.MaximumBytesBilled = int64(l.Count(f["maximum_bytes_billed"], "maximum_bytes_billed", maxBytes, kind.defaultBytesBilled))
	l.checkBilledBytes(f["maximum_bytes_billed"], "maximum_bytes_billed", c.MaximumBytesBilled)
	c.Endpoint = l.text(f["endpoint"], "endpoint")
	if c.Endpoint != "" && webURL(c.Endpoint) == nil {
		l.Fail(f["endpoint"].At, "endpoint must be an http or https URL with no user, query or fragment")
	}
}

// MinBytesBilled is what BigQuery bills at least, for each table that a query reads.
const MinBytesBilled = 10 << 20

// checkBilledBytes refuses a bound under which no query could read a table.
func (l *loader) checkBilledBytes(n *yamldoc.Node, key string, bytes int64) {
	if n != nil && 0 < bytes && bytes < MinBytesBilled {
		l.Fail(n.At, "%s must be at least %d, which BigQuery bills for each table that a query reads", key, MinBytesBilled)
	}
}

func (l *loader) readKind(connection *yamldoc.Node) Kind {
	kinds := Kinds()
	n := connection.Value("kind")
	if n == nil {
		l.Fail(connection.At, "a connection must be a mapping whose kind is one of %q", kinds)
		return ""
	}
	kind := Kind(strings.ToLower(strings.TrimSpace(l.text(n, "kind"))))
	if kind != "" && !slices.Contains(kinds, kind) {
		l.Fail(n.At, "kind must be one of %q", kinds)
	}
	return kind
}

func (l *loader) databaseFile(n *yamldoc.Node) (path, demo string) {
	path = l.text(n, "path")
	if path == "" {
		return "", ""
	}
	demo, isDemo := demoName(path)
	if !isDemo {
		return l.absolute(n, path), ""
	}
	if _, builtIn := demoName(n.At.File); !builtIn {
		l.Fail(n.At, "path must name a file; for a demo's data, write `extends: %s` and no connection", path)
	}
	return "", demo
}
