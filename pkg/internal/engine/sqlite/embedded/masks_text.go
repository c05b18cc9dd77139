package embedded

/*
#include <string.h>

// The driver does not export SQLite's header. These are part of its stable interface.
typedef struct sqlite3 sqlite3;
typedef struct sqlite3_context sqlite3_context;
typedef struct sqlite3_value sqlite3_value;
typedef void scalar(sqlite3_context *, int, sqlite3_value **);

extern int sqlite3_auto_extension(void (*)(void));
extern int sqlite3_create_function(sqlite3 *, const char *, int, int, void *, scalar *, scalar *, void (*)(sqlite3_context *));
extern const unsigned char *sqlite3_value_text(sqlite3_value *);
extern int sqlite3_value_bytes(sqlite3_value *);
extern int sqlite3_value_int(sqlite3_value *);
extern void *sqlite3_malloc(int);
extern void sqlite3_free(void *);
extern void sqlite3_result_text(sqlite3_context *, const char *, int, void (*)(void *));
extern void sqlite3_result_error_nomem(sqlite3_context *);

enum { UTF8_DETERMINISTIC = 0x801, STARS = 3, LONGEST_CHARACTER = 4 };

// skip gives the offset after count characters. It takes a stray byte for one.
static int skip(const unsigned char *text, int size, int count, int *skipped) {
	int at = 0;
	for (*skipped = 0; at < size && *skipped < count; ++*skipped) {
		int start = at++;
		while (text[start] >= 0xC0 && at < size && at - start < LONGEST_CHARACTER && (text[at] & 0xC0) == 0x80) at++;
	}
	return at;
}

static void part(sqlite3_context *context, int count, sqlite3_value **arguments) {
	const unsigned char *text = sqlite3_value_text(arguments[0]);
	if (text == NULL) return;
	int size = sqlite3_value_bytes(arguments[0]), n = sqlite3_value_int(arguments[1]), length, from = 0, to = 0;
	skip(text, size, size, &length);
	if (n > 0 && length > n) {
		to = skip(text, size, n, &length);
	} else if (n < 0 && length + n > 0) {
		from = skip(text, size, length + n, &length), to = size;
	}
	char *out = sqlite3_malloc(to - from + STARS);
	if (out == NULL) return sqlite3_result_error_nomem(context);
	memset(out, '*', to - from + STARS);
	memcpy(n < 0 ? out + STARS : out, text + from, to - from);
	sqlite3_result_text(context, out, to - from + STARS, sqlite3_free);
}

static void plain_domain(sqlite3_context *context, int count, sqlite3_value **arguments) {
	const unsigned char *text = sqlite3_value_text(arguments[0]);
	int size = text == NULL ? 0 : sqlite3_value_bytes(arguments[0]), at = -1, dot = -1, letters_from = 0;
	for (int i = 0; i < size; i++) {
		int c = text[i];
		if ('a' <= (c | 0x20) && (c | 0x20) <= 'z') continue;
		if (c == '@' && at < 0 && i > 0) {
			at = dot = i;
		} else if (c == '.' && at >= 0 && i > dot + 1) {
			dot = i;
		} else if (!(('0' <= c && c <= '9') || c == '-' || (at < 0 && (c == '.' || c == '_' || c == '+')))) {
			return;
		}
		letters_from = i + 1;
	}
	if (dot == at || letters_from != dot + 1 || letters_from == size) return;
	char *out = sqlite3_malloc(size - at);
	if (out == NULL) return sqlite3_result_error_nomem(context);
	for (int i = at + 1; i < size; i++) out[i - at - 1] = text[i] | 0x20; // digits, dots and hyphens have that bit
	sqlite3_result_text(context, out, size - at - 1, sqlite3_free);
}

static int add_functions(sqlite3 *db, char **error, const void *api) {
	int failure = sqlite3_create_function(db, "_gw_part", 2, UTF8_DETERMINISTIC, NULL, part, NULL, NULL);
	return failure ? failure : sqlite3_create_function(db, "_gw_plain_domain", 1, UTF8_DETERMINISTIC, NULL, plain_domain, NULL, NULL);
}

static void register_text_masks(void) { sqlite3_auto_extension((void (*)(void))add_functions); }
*/
import "C"

import "sync"

// registerTextMasks gives each later connection the dialect's PartFunction and PlainDomainFunction.
// They are in C because they run for every row, and a call into Go costs more than the rest of a query does.
var registerTextMasks = sync.OnceFunc(func() { C.register_text_masks() })
