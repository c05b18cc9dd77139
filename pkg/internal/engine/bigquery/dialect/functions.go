package dialect

import "warehouse-mcp/pkg/internal/sql/sqltext"

// functions holds the built-in functions that work on their arguments alone,
// by the families of BigQuery's reference. Left out are those that reach a
// model, a key, an object, another service or the session: AI, ML, AEAD, KEYS,
// DETERMINISTIC_*, DLP_*, OBJ, ST_REGIONSTATS and SESSION_USER.
var functions = sqltext.Words(
	// What the grammar spells as a call: subscripts, and the date part WEEK(MONDAY).
	`offset ordinal safe_offset safe_ordinal week`,
	// Conditional, debugging and utility.
	`coalesce if ifnull nullif nullifzero zeroifnull error iferror iserror nulliferror generate_uuid typeof`,
	// Aggregate.
	`any_value array_agg array_concat_agg avg bit_and bit_or bit_xor count countif grouping logical_and logical_or
	max max_by min min_by string_agg sum
	corr covar_pop covar_samp stddev stddev_pop stddev_samp var_pop var_samp variance`,
	// Approximate aggregate, and sketches.
	`approx_count_distinct approx_quantiles approx_top_count approx_top_sum
	hll_count.extract hll_count.init hll_count.merge hll_count.merge_partial
	kll_quantiles.extract_float64 kll_quantiles.extract_int64 kll_quantiles.extract_point_float64
	kll_quantiles.extract_point_int64 kll_quantiles.init_float64 kll_quantiles.init_int64 kll_quantiles.merge_float64
	kll_quantiles.merge_int64 kll_quantiles.merge_partial kll_quantiles.merge_point_float64 kll_quantiles.merge_point_int64`,
	// Numbering and navigation, and those of MATCH_RECOGNIZE.
	`cume_dist dense_rank ntile percent_rank rank row_number
	first_value lag last_value lead nth_value percentile_cont percentile_disc
	classifier first last match_number match_row_number next prev`,
	// Array.
	`array_avg array_concat array_filter array_first array_includes array_includes_all array_includes_any
	array_is_distinct array_last array_length array_max array_min array_reverse array_slice array_sum array_to_string
	array_transform array_zip flatten generate_array generate_date_array generate_timestamp_array`,
	// Mathematical, bit and conversion.
	`abs acos acosh asin asinh atan atan2 atanh cbrt ceil ceiling cos cosh cosine_distance cot coth csc csch div
	euclidean_distance exp floor greatest ieee_divide is_inf is_nan least ln log log10 mod pow power rand range_bucket
	round safe_add safe_divide safe_multiply safe_negate safe_subtract sec sech sign sin sinh sqrt tan tanh trunc
	bit_count parse_bignumeric parse_numeric`,
	// String and hash.
	`ascii byte_length char_length character_length chr code_points_to_bytes code_points_to_string collate concat
	contains_substr edit_distance ends_with format from_base32 from_base64 from_hex initcap instr left length lower lpad
	ltrim normalize normalize_and_casefold octet_length regexp_contains regexp_extract regexp_extract_all
	regexp_extract_groups regexp_instr regexp_replace regexp_substr repeat replace reverse right rpad rtrim
	safe_convert_bytes_to_string soundex split split_substr starts_with strpos substr substring to_base32 to_base64
	to_code_points to_hex translate trim unicode upper
	farm_fingerprint md5 sha1 sha256 sha512`,
	// Text analysis and search.
	`bag_of_words search text_analyze tf_idf`,
	// Date, datetime, time, timestamp, interval and time series.
	`current_date date date_add date_diff date_from_unix_date date_sub date_trunc format_date last_day parse_date unix_date
	current_datetime datetime datetime_add datetime_diff datetime_sub datetime_trunc format_datetime parse_datetime
	current_time format_time parse_time time time_add time_diff time_sub time_trunc
	current_timestamp format_timestamp parse_timestamp string timestamp timestamp_add timestamp_diff timestamp_micros
	timestamp_millis timestamp_seconds timestamp_sub timestamp_trunc unix_micros unix_millis unix_seconds
	justify_days justify_hours justify_interval make_interval date_bucket datetime_bucket timestamp_bucket`,
	// Range.
	`generate_range_array range range_contains range_end range_intersect range_overlaps range_start`,
	// JSON.
	`bool bool_array float64 float64_array int64 int64_array string_array
	lax_bool lax_bool_array lax_float64 lax_float64_array lax_int64 lax_int64_array lax_string lax_string_array
	json_array json_array_append json_array_insert json_contains json_extract json_extract_array json_extract_scalar
	json_extract_string_array json_flatten json_keys json_object json_query json_query_array json_remove json_set
	json_strip_nulls json_type json_value json_value_array parse_json safe_to_json to_json to_json_string`,
	// Net. These parse text, and look nothing up.
	`net.host net.ip_from_string net.ip_net_mask net.ip_to_string net.ip_trunc net.ipv4_from_int64 net.ipv4_to_int64
	net.public_suffix net.reg_domain net.safe_ip_from_string`,
	// Geography.
	`s2_cellidfrompoint s2_coveringcellids st_angle st_area st_asbinary st_asgeojson st_astext st_azimuth st_boundary
	st_boundingbox st_buffer st_bufferwithtolerance st_centroid st_centroid_agg st_closestpoint st_clusterdbscan
	st_contains st_convexhull st_coveredby st_covers st_difference st_dimension st_disjoint st_distance st_dump
	st_dumppoints st_dwithin st_endpoint st_equals st_extent st_exteriorring st_geogfrom st_geogfromgeojson
	st_geogfromtext st_geogfromwkb st_geogpoint st_geogpointfromgeohash st_geohash st_geometrytype st_hausdorffdistance
	st_hausdorffdwithin st_interiorrings st_intersection st_intersects st_intersectsbox st_isclosed st_iscollection
	st_isempty st_isring st_length st_lineinterpolatepoint st_linelocatepoint st_linesubstring st_makeline st_makepolygon
	st_makepolygonoriented st_maxdistance st_npoints st_numgeometries st_numpoints st_perimeter st_pointn st_simplify
	st_snaptogrid st_startpoint st_touches st_union st_union_agg st_within st_x st_y`,
)
