package dialect

import "warehouse-mcp/pkg/internal/sql/sqltext"

// functions holds, by family, what computes from its arguments, the clock or
// a random source alone. It leaves out what reads settings, variables, catalogs,
// statistics or the query's own text, and what changes the session. The tests
// check that every other function of the engine is on a list of those refused.
var functions = sqltext.Words(
	aggregateFunctions, windowFunctions, numberFunctions, textFunctions, binaryFunctions, timeFunctions,
	listFunctions, structFunctions, jsonFunctions, geometryFunctions, generalFunctions, syntaxFunctions,
)

const aggregateFunctions = `
	any_value approx_count_distinct approx_quantile approx_top_k arbitrary arg_max arg_max_null
	arg_max_nulls_last arg_min arg_min_null arg_min_nulls_last argmax argmin array_agg avg bit_and bit_or
	bit_xor bitstring_agg bool_and bool_or corr count count_if count_star countif covar_pop covar_samp
	decimal_average entropy favg first fsum geomean geometric_mean group_concat histogram histogram_exact
	kahan_sum kurtosis kurtosis_pop last list listagg lttb mad max max_by mean median min min_by mode product
	quantile quantile_cont quantile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope
	regr_sxx regr_sxy regr_syy reservoir_quantile sem skewness stddev stddev_pop stddev_samp string_agg sum
	sumkahan var_pop var_samp variance wavg weighted_avg`

const windowFunctions = `
	cume_dist dense_rank fill first_value lag last_value lead nth_value ntile percent_rank rank rank_dense
	row_number`

const numberFunctions = `
	abs acos acosh add asin asinh atan atan2 atanh binom cbrt ceil ceiling cos cosh cot decimal_division
	degrees divide equi_width_bins even exp factorial fdiv floor fmod gamma gcd greatest_common_divisor
	is_histogram_other_bin isfinite isinf isnan lcm least_common_multiple lgamma ln log log10 log2 mod multiply
	nextafter pi pow power radians random round round_even roundbankers sign signbit sin sinh sqrt subtract tan
	tanh trunc xor`

const textFunctions = `
	ascii bar char_length character_length chr concat concat_ws contains damerau_levenshtein editdist3
	ends_with format format_bytes formatreadabledecimalsize formatreadablesize hamming icu_sort_key
	ilike_escape instr jaccard jaro_similarity jaro_winkler_similarity lcase left left_grapheme len length
	length_grapheme levenshtein like_escape lower lpad ltrim mismatches nfc_normalize not_ilike_escape
	not_like_escape ord overlay parse_dirname parse_dirpath parse_filename parse_formatted_bytes parse_path
	path_join pg_size_pretty position prefix printf regexp_escape regexp_extract regexp_extract_all
	regexp_full_match regexp_matches regexp_replace regexp_split_to_array regexp_split_to_table repeat replace
	reverse right right_grapheme rpad rtrim split split_part starts_with str_split str_split_regex string_split
	string_split_regex string_to_array strip_accents strlen strpos substr substring substring_grapheme suffix
	translate trim ucase unicode upper url_decode url_encode`

const binaryFunctions = `
	base64 bin bit_count bit_length bit_position bitstring create_sort_key decode encode from_base64
	from_binary from_hex get_bit hash hex md5 md5_number md5_number_lower md5_number_upper octet_length set_bit
	sha1 sha256 to_base to_base64 to_binary to_hex unbin unhex`

const timeFunctions = `
	age ago century current_date current_localtime current_localtimestamp date_add date_diff date_part date_sub
	date_trunc datediff datepart datesub datetrunc day dayname dayofmonth dayofweek dayofyear days_in_month
	decade epoch epoch_ms epoch_ns epoch_us era get_current_time get_current_timestamp hour isodow isoyear
	julian last_day make_date make_time make_timestamp make_timestamp_ms make_timestamp_ns make_timestamptz
	microsecond millennium millisecond minute month monthname nanosecond normalized_interval now quarter second
	strftime strptime time_bucket timezone timezone_hour timezone_minute to_centuries to_days to_decades
	to_hours to_microseconds to_millennia to_milliseconds to_minutes to_months to_quarters to_seconds
	to_timestamp to_weeks to_years today transaction_timestamp try_strptime week weekday weekofyear year
	yearweek`

const listFunctions = `
	aggregate apply filter flatten generate_series generate_subscripts grade_up range reduce unpivot_list
	array_aggr array_aggregate array_append array_apply array_cat array_concat array_contains
	array_cosine_distance array_cosine_similarity array_cross_product array_distance array_distinct
	array_dot_product array_extract array_filter array_grade_up array_has array_has_all array_has_any
	array_indexof array_inner_product array_intersect array_length array_negative_dot_product
	array_negative_inner_product array_pop_back array_pop_front array_position array_prepend array_push_back
	array_push_front array_reduce array_resize array_reverse array_reverse_sort array_select array_slice
	array_sort array_to_string array_to_string_comma_default array_transform array_unique array_value
	array_where array_zip
	list_aggr list_aggregate list_any_value list_append list_apply list_approx_count_distinct list_avg
	list_bit_and list_bit_or list_bit_xor list_bool_and list_bool_or list_cat list_concat list_contains
	list_cosine_distance list_cosine_similarity list_count list_distance list_distinct list_dot_product
	list_element list_entropy list_extract list_filter list_first list_grade_up list_has list_has_all
	list_has_any list_histogram list_indexof list_inner_product list_intersect list_kurtosis list_kurtosis_pop
	list_last list_mad list_max list_median list_min list_mode list_negative_dot_product
	list_negative_inner_product list_pack list_position list_prepend list_product list_reduce list_resize
	list_reverse list_reverse_sort list_select list_sem list_skewness list_slice list_sort list_stddev_pop
	list_stddev_samp list_string_agg list_sum list_transform list_unique list_value list_var_pop list_var_samp
	list_where list_zip`

const structFunctions = `
	cardinality element_at map map_concat map_contains map_contains_entry map_contains_value map_entries
	map_extract map_extract_value map_from_entries map_keys map_values row struct_concat struct_contains
	struct_extract struct_extract_at struct_has struct_indexof struct_insert struct_keys struct_pack
	struct_position struct_update struct_values union_extract union_tag union_value`

const jsonFunctions = `
	array_to_json from_json from_json_strict json json_array json_array_length json_contains json_deep_merge
	json_exists json_extract json_extract_path json_extract_path_text json_extract_string json_group_array
	json_group_object json_group_structure json_insert json_keys json_merge_patch json_merge_patch_diff
	json_normalize json_object json_pretty json_quote json_remove json_replace json_set json_strip_nulls
	json_structure json_transform json_transform_strict json_type json_valid json_value row_to_json to_json
	variant_array_length variant_contains variant_exists variant_extract variant_extract_string
	variant_group_array variant_group_object variant_keys variant_normalize variant_type variant_typeof`

const geometryFunctions = `
	st_asbinary st_asgeojson st_astext st_aswkb st_aswkt st_crs st_geomfromgeojson st_geomfromwkb
	st_intersects_extent st_setcrs vertex_extract`

const generalFunctions = `
	assert_true can_cast_implicitly cast_to_type constant_or_null enum_code enum_first enum_last enum_range
	enum_range_boundary error gen_random_uuid greatest if invoke least nullif pg_typeof switch typeof uuid
	uuid_extract_timestamp uuid_extract_version uuidv4 uuidv7`

// syntaxFunctions are known to the engine's parser or binder, not to its catalog.
const syntaxFunctions = `current_time current_timestamp localtime localtimestamp unlist unnest`
