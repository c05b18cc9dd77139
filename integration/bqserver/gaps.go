package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// fillGaps gives googlesqlite the minus sign that it lacks, and a LIKE that
// knows _ and backslashes. SQLite prefers these to the engine's own functions,
// which take any number of arguments.
func fillGaps(conn *sqlite3.Conn) error {
	return errors.Join(
		conn.CreateFunction("googlesqlite_unary_minus", 1, sqlite3.DETERMINISTIC, negate),
		conn.CreateFunction("googlesqlite_like", 2, sqlite3.DETERMINISTIC, like),
	)
}

// envelope is how googlesqlite keeps, in base64, a value that SQLite has no type for.
type envelope struct {
	Header string `json:"header"`
	Body   string `json:"body"`
}

func unwrap(value sqlite3.Value) (e envelope) {
	if data, err := base64.StdEncoding.DecodeString(value.Text()); err != nil || json.Unmarshal(data, &e) != nil {
		return envelope{"string", value.Text()}
	}
	return e
}

func negate(ctx sqlite3.Context, arguments ...sqlite3.Value) {
	switch value := arguments[0]; value.Type() {
	case sqlite3.NULL:
	case sqlite3.INTEGER:
		ctx.ResultInt64(-value.Int64())
	case sqlite3.FLOAT:
		ctx.ResultFloat(-value.Float())
	default:
		number := unwrap(value)
		if !strings.HasSuffix(number.Header, "numeric") {
			ctx.ResultError(errors.New("the stand-in cannot negate a value of type " + number.Header))
			return
		}
		number.Body = strings.TrimPrefix("-"+number.Body, "--")
		data, _ := json.Marshal(number) // strings always encode
		ctx.ResultText(base64.StdEncoding.EncodeToString(data))
	}
}

var patternPart = regexp.MustCompile(`(?s)\\?.`)

func like(ctx sqlite3.Context, arguments ...sqlite3.Value) {
	if arguments[0].Type() == sqlite3.NULL || arguments[1].Type() == sqlite3.NULL {
		return
	}
	pattern := patternPart.ReplaceAllStringFunc(unwrap(arguments[1]).Body, func(part string) string {
		switch part {
		case "%":
			return ".*"
		case "_":
			return "."
		case `\`:
			return "(" // a pattern that ends in a backslash is an error
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
	if matched, err := regexp.MatchString("(?s)^"+pattern+"$", unwrap(arguments[0]).Body); err != nil {
		ctx.ResultError(err)
	} else {
		ctx.ResultBool(matched)
	}
}
