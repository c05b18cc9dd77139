package dialect

import (
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

var refusedOnPurpose = regexp.MustCompile(`^(__.*|!__postfix|(icu_)?collate_.*|current_.*|duckdb_.*|has_.*_privilege|inet_.*|pg_.*|` +
	`.*_description|.*_byte_comparable|json_(de)?serialize_.*|json_copy_.*|format_(pg_)?type|map_to_pg_oid|get_block_size|` +
	`alias|combine|combine_aggr|finalize|to_aggregate_state|currval|nextval|setval|setseed|get_type|make_type|replace_type|` +
	`remap_struct|getvariable|hive_partition_component|in_search_path|index_key|parse_duckdb_log_message|session_user|user|` +
	`sleep_ms|stats|sum_no_overflow|txid_current|variant_bytes_to_variant|variant_comparator|variant_to_parquet_variant|` +
	`vector_type|version|write_log)$`)

// A new release of the engine fails this until each new function is judged.
func TestEveryFunctionOfTheEngineIsJudged(t *testing.T) {
	known := sqltext.Words(syntaxFunctions)
	known.AddFolded(mustAsk(t, openEngine(t), `SELECT function_name FROM duckdb_functions()
		WHERE function_type IN ('scalar', 'aggregate', 'macro', 'window') AND function_name NOT LIKE 'IS %'`)...)
	for name := range known {
		if !duck.AllowsFunction(name) && !duck.AllowsOperator(name) && !refusedOnPurpose.MatchString(name) {
			t.Errorf("%s is neither allowed nor refused on purpose", name)
		}
	}
	for name := range functions {
		if !known[name] {
			t.Errorf("%s is not built in, so a database could define it", name)
		}
	}
}

func TestAllowedMacrosUseOnlyWhatIsAllowed(t *testing.T) {
	const macros = `SELECT function_name || ' ' || macro_definition FROM duckdb_functions() WHERE function_type = 'macro'`
	checked := 0
	for _, macro := range mustAsk(t, openEngine(t), macros) {
		name, body, _ := strings.Cut(macro, " ")
		if !duck.AllowsFunction(name) {
			continue
		}
		checked++
		if facts := mustParse(t, "SELECT "+body).Facts(); len(refusals(facts))+len(facts.Tables) > 0 {
			t.Errorf("%s: %s uses %q", name, body, refusals(facts))
		}
	}
	if checked == 0 {
		t.Error("no macro is allowed")
	}
}

func TestAllowedTypesAreBuiltIn(t *testing.T) {
	known := sqltext.Set{}
	known.AddFolded(mustAsk(t, openEngine(t), `SELECT type_name FROM duckdb_types()`)...)
	for name := range types {
		if !known[name] {
			t.Errorf("%s is not built in", name)
		}
	}
}
