package embedded

import (
	"errors"
	"regexp"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

// maxMessageBytes bounds what is read of a message, which may quote a huge value.
const maxMessageBytes = 2000

var (
	errNotOneQuery = errors.New("not one SELECT statement")
	errHugeHeader  = errors.New("the result's column names are too long")
)

// engineError is DuckDB's own message: a class, " Error: " and a sentence. It
// may hold data.
type engineError string

func (e engineError) Error() string { return clip(string(e)) }

func clip(message string) string {
	return strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], "")
}

// split gives the class of err and the first line of its sentence.
func split(err error) (class, sentence string) {
	message, ok := errors.AsType[engineError](err)
	if !ok {
		return "", ""
	}
	line, _, _ := strings.Cut(message.Error(), "\n")
	class, sentence, _ = strings.Cut(line, " Error: ")
	return class, sentence
}

// Rebuild turns an error of an Engine into a failure in the gateway's words.
func Rebuild(err error) *engine.Failure {
	failure := &engine.Failure{Code: fault.QueryFailed, Summary: "the engine could not run the query"}
	switch class, sentence := split(err); {
	case errors.Is(err, errNotOneQuery):
		failure.Code, failure.Summary = fault.NotAllowed, onlyQueries
	case errors.Is(err, errHugeHeader):
		failure.Code = fault.TooExpensive
		failure.Summary = "the names of the result's columns are too long; pivot on fewer or shorter values"
	case class == "":
		failure.Code, failure.Summary = fault.Internal, "the gateway could not hand the query to the engine"
	case class == "IO":
		failure = engine.Unavailable("")
	case class == "INTERRUPT":
		failure = engine.Cancelled()
	default:
		for _, t := range templates {
			if t.class == class && t.apply(failure, sentence) {
				break
			}
		}
	}
	failure.Engine = clip(err.Error())
	return failure
}

// Damages reports whether the engine should be replaced after err: DuckDB has
// given up on the database, or the process is near its memory limit.
func Damages(err error) bool {
	switch class, _ := split(err); class {
	case "FATAL", "INTERNAL", "IO", "Out of Memory":
		return true
	default:
		return Rebuild(err).Code == fault.TooExpensive
	}
}

// template recognises one kind of message.
type template struct {
	class string
	// pattern matches the start of the sentence. The name of a group says what
	// it holds: "unknown" a column that was not found, "name" other text of the
	// query, "types" a list of types, and "fixed" what the pattern itself bounds.
	pattern *regexp.Regexp
	code    fault.Code
	summary string
	// detail refers to the groups by number.
	detail string
}

// apply fills in failure if the sentence is of the template's kind.
func (t template) apply(failure *engine.Failure, sentence string) bool {
	match := t.pattern.FindStringSubmatchIndex(sentence)
	if match == nil {
		return false
	}
	failure.Code, failure.Summary = t.code, t.summary
	var quotes []string
	for group, role := range t.pattern.SubexpNames() {
		if role == "" {
			continue
		}
		text := sentence[match[2*group]:match[2*group+1]]
		switch role {
		case "unknown":
			failure.UnknownColumn, quotes = text, append(quotes, text)
		case "name":
			quotes = append(quotes, text)
		case "types":
			if !builtInTypes(text) {
				return true
			}
		}
	}
	failure.Detail, failure.Quotes = string(t.pattern.ExpandString(nil, t.detail, sentence, match)), quotes
	return true
}

var typeWords = func() map[string]bool {
	words := "DECIMAL JSON MAP TUPLE GEOMETRY STRING_LITERAL INTEGER_LITERAL"
	for _, plain := range plainTypes {
		words += " " + plain.Name
	}
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}()

// builtInTypes reports whether a list of types names nothing of the database's
// own: no enum label, field or user-defined type.
func builtInTypes(list string) bool {
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(` ,()[]"0123456789`, r) }) {
		if !typeWords[word] {
			return false
		}
	}
	return true
}
