// Package config owns the configuration file: its format, its defaults, and
// every check that needs no warehouse.
package config

import "time"

// Config is a loaded configuration, valid and with its defaults filled in.
// Treat it as read-only.
type Config struct {
	Name        string
	Description string
	// Connections is in the file's order. A lone `connection` is named "default".
	Connections []Connection
	Toolset     Toolset
	Calendar    Calendar
	Datasets    []Dataset
	Queries     []Query
	// DefaultRole is empty when the file names none and has several roles.
	DefaultRole string
	Roles       []Role
	// Keys holds `keys`, then `keys_file`, then each `api_key_env` that is set.
	Keys             []Key
	Limits           Limits
	AllowedFunctions []string
	AllowedTypes     []string
	AllowedOperators []string
	// AuditLog is an absolute path, or empty.
	AuditLog string
	// AuditAttributes names the attributes that each call's line shows.
	AuditAttributes []string
	Server          Server
	// OIDC is nil where only keys are accepted.
	OIDC *OIDC

	// Demo names the built-in configuration that was asked for, such as
	// "wikipedia". It is empty for a file, even one that extends a demo.
	Demo string
	// Files holds the path of every file that was read.
	Files []string
	// SHA256 is the hex digest of what was read.
	SHA256 string

	// sources names the files in the order of reading, as positions do. keysFile is one of them, or empty.
	sources  []string
	keysFile string
	// read is the state of those files.
	read snapshot
	// views is the digest behind SameViews.
	views string
	// entries holds digests by list, then by name. It is behind ChangesSince.
	entries map[string]map[string]entryDigest
	// scopes is behind SharesPseudonyms.
	scopes scopeOwners
}

// Toolset selects the tools that are served.
type Toolset string

// The toolsets.
const (
	ToolsetWarehouse Toolset = "warehouse"
	ToolsetTables    Toolset = "tables"
)

// Connection says how to reach one warehouse.
type Connection struct {
	At             Position
	Name           string
	Kind           Kind
	MaxConnections int
	// DSNEnv names the variable that holds a Postgres or MySQL connection string.
	DSNEnv string
	// Path is the absolute path of a database file. It may be empty with AllowedPaths or Attach.
	Path string
	// AllowedPaths holds the absolute paths of the folders whose files DuckDB may read.
	AllowedPaths []string
	// Attach maps names to the absolute paths of further DuckDB files.
	Attach map[string]string
	// Demo names the built-in sample data that stands in for Path.
	Demo          string
	MemoryLimitMB int

	// Project runs and pays for BigQuery's jobs, and qualifies table names.
	Project  string
	Location string
	// Dataset qualifies bare BigQuery table names.
	Dataset            string
	MaximumBytesBilled int64
	// Endpoint replaces BigQuery's own address.
	Endpoint string
}

// Dataset is a table, view, SELECT, set of files or summary as callers know it.
type Dataset struct {
	At         Position
	Name       string
	Connection string
	// Table is a name in unquoted parts. It is nil when SQL, Files or Summary is set.
	Table []string
	SQL   Source
	// Files is an absolute glob within the connection's AllowedPaths.
	Files   string
	Summary *Summary
	// ExcludedRowsPublic is the operator's word that the rows which the view or SQL leaves out are no secret.
	ExcludedRowsPublic bool
	Description        string
	Grain              string
	TimeColumn         string
	PrimaryKey         []string
	Columns            []Column
	Metrics            []Metric
	References         []Reference
}

// Source is SQL or a condition, with the place where it was written.
type Source struct {
	At   Position
	Text string
}

// Column is a declared column.
type Column struct {
	At          Position
	Name        string
	Description string
	// SQL is set for a computed column.
	SQL Source
	PII bool
	// PIIStated tells `pii: false` from silence.
	PIIStated      bool
	PIIWhen        Source
	FreeText       bool
	ConditionsOnly bool
	// TimeZone is the zone in which a timestamp without one is written. It is empty for UTC.
	TimeZone string
}

func (c *Column) isProtected() bool { return c.PII || c.FreeText || c.PIIWhen.Text != "" }

// Reference leads from a dataset's columns to another dataset's primary key.
type Reference struct {
	At      Position
	Name    string
	Dataset string
	// Columns maps this dataset's columns to the other's.
	Columns map[string]string
}

// Role fixes what its callers can see and do. Its rules by dataset, and its clearance,
// are for its own datasets: For gives the role that has those of an included one.
type Role struct {
	At   Position
	Name string
	// Datasets holds names, with "*" expanded, and with those of the included roles.
	Datasets []string
	Includes []string
	// Queries names the role's saved queries. With AllQueries it has each one that it can run instead.
	Queries    []string
	AllQueries bool
	// RowFilters is empty, or has a condition for the rows of each of the role's own
	// datasets. It may also have some for datasets that only other conditions read.
	// The condition of a dataset that is unfiltered on purpose is "true".
	RowFilters map[string]Source
	// A dataset is in at most one of HiddenColumns and VisibleColumns.
	HiddenColumns, VisibleColumns map[string][]string
	// Masks is keyed by dataset, then by column.
	Masks map[string]map[string]Mask
	// Lookups holds the columns, by dataset, whose raw values a filter may name.
	Lookups      map[string][]string
	PIIClearance bool
	RunSQL       bool
	Monitoring   bool
	APIKeyEnv    string
	// PseudonymScope is empty for the default, ":name" for an attribute, or text.
	PseudonymScope string
	// Limits is the role's own over the global ones.
	Limits Limits

	// origins is behind For, and includedFilters behind Filters.
	origins         map[string]*Role
	includedFilters []Source
}

// Key is a caller's credential.
type Key struct {
	At   Position
	Name string
	// SHA256 holds lower-case hex digests, several while the key is rotated.
	SHA256 []string
	Role   string
	// Expires is the instant at which the key stops, or zero.
	Expires    time.Time
	Attributes map[string]Attribute
	// Limits is the key's own over its role's.
	Limits Limits
}

// Attribute is a value, or a list of values, that conditions can name. Values
// are kept as written, and take the type of the column they are compared with.
type Attribute struct {
	List   bool
	Values []string
}

// Limits bounds a call. RequestsPerMinute, MaxConcurrent and those of a day count
// per key.
type Limits struct {
	MaxRows           int
	Timeout           time.Duration
	MaxResultChars    int
	MaxCellChars      int
	MaxSQLChars       int
	RequestsPerMinute int
	MaxConcurrent     int
	// BytesPerDay is what a key may have BigQuery scan in a UTC day, or 0 for no budget.
	BytesPerDay int64
	// RowsPerDay is how many rows a key may fetch in a UTC day, or 0 for no budget.
	RowsPerDay int64
	// LookupsPerDay is how many values a key may look up in a UTC day.
	LookupsPerDay int64
}

// Server holds the settings of the HTTP edge.
type Server struct {
	PublicURL string
	// AllowedOrigins holds lower-case origins, such as https://app.example.com.
	AllowedOrigins []string
	// TrustedProxies holds address ranges in CIDR notation.
	TrustedProxies []string
	// RedisURLEnv names the variable that holds the URL of a Redis for shared limits.
	RedisURLEnv string
}

// Role returns the role of that name, or nil.
func (c *Config) Role(name string) *Role {
	for i := range c.Roles {
		if c.Roles[i].Name == name {
			return &c.Roles[i]
		}
	}
	return nil
}
