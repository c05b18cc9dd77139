package dialect

import (
	"github.com/sqlc-dev/marino/ast"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// These lists hold the built-in functions of either server that work on values alone. They lack those that read
// files, variables or the server's state (load_file, extractvalue, user, uuid), and those that wait or lock (sleep, benchmark, get_lock).

var aggregates = sqltext.Words(`
	avg bit_and bit_or bit_xor count group_concat json_arrayagg json_objectagg max min st_collect std stddev stddev_pop stddev_samp sum
	var_pop var_samp variance`)

var volatile = sqltext.Words(`rand random_bytes sysdate`)

var scalars = sqltext.Words(ast.DateLiteral, ast.TimeLiteral, ast.TimestampLiteral, `
	any_value coalesce decode_oracle greatest grouping if ifnull interval isnull least nullif nvl nvl2 rollup

	cume_dist dense_rank first_value lag last_value lead median nth_value ntile percent_rank percentile_cont percentile_disc rank row_number

	abs acos asin atan atan2 bit_count ceil ceiling conv cos cot crc32 crc32c degrees exp floor ln log log10 log2 mod oct pi pow power radians
	round sign sin sqrt tan truncate

	ascii bin bit_length char_func char_length character_length charset chr collation concat concat_ws convert elt export_set field
	find_in_set format from_base64 hex insert_func instr lcase left length lengthb locate lower lpad ltrim make_set mid natural_sort_key
	octet_length ord position quote regexp_instr regexp_like regexp_replace regexp_substr repeat replace reverse right rpad rtrim soundex
	space strcmp substr substring substring_index to_base64 trim ucase unhex upper weight_string

	bin_to_uuid inet6_aton inet6_ntoa inet_aton inet_ntoa is_ipv4 is_ipv4_compat is_ipv4_mapped is_ipv6 is_uuid md5 sha sha1 sha2 uuid_to_bin

	add_months adddate addtime convert_tz curdate current_date current_time current_timestamp curtime date date_add date_format date_sub
	datediff day dayname dayofmonth dayofweek dayofyear extract from_days from_unixtime get_format hour last_day localtime localtimestamp
	makedate maketime microsecond minute month monthname now period_add period_diff quarter sec_to_time second str_to_date subdate subtime
	time time_format time_to_sec timediff timestamp timestampadd timestampdiff to_char to_days to_seconds unix_timestamp utc_date utc_time
	utc_timestamp week weekday weekofyear year yearweek

	json_array json_array_append json_array_insert json_compact json_contains json_contains_path json_depth json_detailed json_equals
	json_exists json_extract json_insert json_keys json_length json_loose json_memberof json_merge json_merge_patch json_merge_preserve
	json_normalize json_object json_overlaps json_pretty json_query json_quote json_remove json_replace json_search json_set json_type
	json_schema_valid json_storage_size json_unquote json_valid json_value

	linestring mbrcontains mbrintersects mbrwithin point polygon st_area st_asbinary st_asgeojson st_astext st_aswkb st_aswkt st_buffer
	st_centroid st_contains st_convexhull st_crosses st_difference st_disjoint st_distance st_distance_sphere st_envelope st_equals
	st_geohash st_geometrytype st_geomfromgeojson st_geomfromtext st_geomfromwkb st_intersection st_intersects st_isempty st_isvalid
	st_latitude st_length st_longitude st_numpoints st_overlaps st_pointfromtext st_srid st_touches st_union st_within st_x st_y`)
