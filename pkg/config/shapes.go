package config

import "warehouse-mcp/pkg/internal/yamldoc"

// The keys of each mapping in the file. A test holds api/config.schema.json to them.
var (
	configShape = yamldoc.Shape{
		What:     "the configuration",
		Required: []string{"datasets", "roles"},
		Optional: []string{
			"extends", "name", "description", "connection", "connections", "toolset", "calendar", "queries", "default_role",
			"keys", "keys_file", "limits", "allowed_functions", "allowed_types", "allowed_operators", "server", "oidc",
			"audit_log", "audit_attributes",
		},
	}
	datasetShape = yamldoc.Shape{
		What:     "a dataset",
		Required: []string{"name"},
		Optional: []string{
			"columns", "connection", "table", "sql", "files", "summary", "description", "grain", "time_column", "primary_key",
			"metrics", "references", "excluded_rows_public",
		},
	}
	summaryShape  = yamldoc.Shape{What: "a summary", Required: []string{"of", "by", "person", "min_group", "means"}}
	meanShape     = yamldoc.Shape{What: "a mean", Required: []string{"step"}}
	calendarShape = yamldoc.Shape{What: "calendar", Optional: []string{"time_zone", "week_start", "fiscal_year_start"}}
	columnShape   = yamldoc.Shape{
		What:     "a column",
		Required: []string{"name"},
		Optional: []string{"description", "sql", "pii", "pii_when", "free_text", "conditions_only", "time_zone"},
	}
	metricShape = yamldoc.Shape{
		What:     "a metric",
		Required: []string{"name"},
		Optional: []string{"description", "sql", "time_column", "balance", "formula", "of", "offset", "window", "to_date"},
	}
	referenceShape = yamldoc.Shape{What: "a reference", Required: []string{"name", "dataset", "columns"}}
	roleShape      = yamldoc.Shape{
		What:     "a role",
		Required: []string{"name"},
		Optional: []string{
			"datasets", "includes", "description", "row_filters", "hidden_columns", "visible_columns", "masks", "lookups",
			"queries", "pii_clearance", "run_sql", "monitoring", "api_key_env", "pseudonym_scope", "limits",
		},
	}
	keyShape = yamldoc.Shape{
		What:     "a key entry",
		Required: []string{"name", "sha256", "role"},
		Optional: []string{"expires", "attributes", "limits"},
	}
	limitsShape = yamldoc.Shape{
		What: "limits",
		Optional: []string{
			"max_rows", "timeout_s", "max_result_chars", "max_cell_chars", "max_sql_chars",
			"requests_per_minute", "max_concurrent", "bytes_per_day", "rows_per_day", "lookups_per_day",
		},
	}
	serverShape = yamldoc.Shape{What: "server", Optional: []string{"public_url", "allowed_origins", "trusted_proxies", "redis_url_env"}}
	oidcShape   = yamldoc.Shape{
		What:     "oidc",
		Required: []string{"issuer", "audience", "roles"},
		Optional: []string{"role_claim", "subject_claim", "attributes", "scopes", "authorization_server", "tokeninfo_url"},
	}
	oidcRoleShape = yamldoc.Shape{What: "an entry of oidc.roles", Required: []string{"value", "role"}}
)
