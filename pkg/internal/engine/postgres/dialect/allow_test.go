package dialect

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// allowedProcs selects the engine's functions that bear an allowed name.
const allowedProcs = `WITH allowed AS (SELECT * FROM pg_proc WHERE proname = ANY (string_to_array($1, ' '))) `

func joined(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), " ") }

func wantWithin(t *testing.T, what string, names []string, expected string) {
	t.Helper()
	known := sqltext.Words(expected)
	if others := slices.DeleteFunc(names, func(name string) bool { return known[name] }); len(others) > 0 {
		t.Errorf("%s: %s", what, strings.Join(others, " "))
	}
}

func TestAllowedFunctionsComputeOnValuesAlone(t *testing.T) {
	db := openEngine(t, "SELECT")
	for _, c := range []struct{ what, where, expected string }{
		{"volatile", `provolatile = 'v'`,
			`array_sample array_shuffle clock_timestamp gen_random_uuid random random_normal timeofday uuidv4 uuidv7`},
		{
			// These read the clock, or settings of time zone, locale and encoding, or call an element's output function.
			"stable", `provolatile = 's' AND prokind = 'f' AND proname !~ 'json'`,
			`age array_to_string concat concat_ws convert convert_from convert_to date date_add date_part date_subtract date_trunc extract
			format generate_series length make_timestamptz money now numeric overlaps phraseto_tsquery plainto_tsquery quote_literal
			quote_nullable statement_timestamp time timestamp timestamptz timetz timezone to_char to_date to_number to_timestamp
			to_tsquery to_tsvector transaction_timestamp ts_headline websearch_to_tsquery enum_first enum_last enum_range`,
		},
		{"privileged", `prosecdef OR proacl IS NOT NULL OR prokind = 'p' OR proparallel = 'u'`, ``},
		{
			"names an object of the catalog",
			`EXISTS (SELECT FROM pg_type t WHERE t.oid = ANY (proargtypes::oid[] || prorettype) AND typname ~ '^(reg|refcursor|aclitem|cstring)')`,
			strings.Join(slices.Collect(maps.Keys(searchConfigArity)), " "),
		},
		{
			"has columns of its own", `proargmodes && '{o,t}'`,
			`unnest json_each json_each_text jsonb_each jsonb_each_text ` + strings.Join(slices.Collect(maps.Keys(scalarOutNames)), " "),
		},
		{"gives a tsvector", `prorettype = 'tsvector'::regtype`, strings.Join(slices.Collect(maps.Keys(resultShapes)), " ")},
	} {
		found := db.mustAsk(t, allowedProcs+"SELECT DISTINCT proname FROM allowed WHERE "+c.where, joined(functions)).rows
		wantWithin(t, c.what, found, c.expected)
	}
}

// A misspelt name would allow whatever the database defines under it.
func TestAllowedNamesAreTheEngines(t *testing.T) {
	db := openEngine(t, "SELECT")
	const missing = `SELECT unnest(string_to_array($1, ' ')) EXCEPT `
	wantWithin(t, "no such function", db.mustAsk(t, missing+"SELECT proname FROM pg_proc", joined(functions)).rows, sinceVersion16)
	wantWithin(t, "no such operator", db.mustAsk(t, missing+"SELECT oprname FROM pg_operator", joined(operators)).rows, "")
	wantWithin(t, "no such type", db.mustAsk(t, missing+"SELECT typname FROM pg_type", joined(types)).rows, "citext")
	wantWithin(t, "refused operator", db.mustAsk(t, "SELECT DISTINCT oprname FROM pg_operator").rows, joined(operators))
}

const sinceVersion16 = `
	any_value array_reverse array_sample array_shuffle array_sort casefold crc32 crc32c date_add date_subtract erf erfc gamma lgamma
	json json_array json_arrayagg json_exists json_objectagg json_query json_scalar json_serialize json_value
	json_agg_strict json_object_agg_strict json_object_agg_unique json_object_agg_unique_strict
	jsonb_agg_strict jsonb_object_agg_strict jsonb_object_agg_unique jsonb_object_agg_unique_strict jsonb_populate_record_valid
	random_normal to_bin to_oct unicode_assigned uuid_extract_timestamp uuid_extract_version uuidv4 uuidv7`

func TestEveryAggregateAndWindowFunctionIsAllowed(t *testing.T) {
	names := openEngine(t, "SELECT").mustAsk(t, "SELECT DISTINCT proname FROM pg_proc WHERE prokind IN ('a', 'w')").rows
	wantWithin(t, "refused", names, joined(functions)+" xmlagg")
}
