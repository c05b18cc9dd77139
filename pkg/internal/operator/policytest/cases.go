// Package policytest owns an operator's tests of a policy: the file of cases,
// and the judgement of a reply against a case.
package policytest

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/suggest"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// Case is a call, and what must come of it.
type Case struct {
	At        config.Position
	Name      string
	Role, Key string
	// Tool is empty for the toolset's SQL tool.
	Tool      string
	Arguments json.RawMessage
	// Dataset is set in place of those. The call then describes it, and JudgeRules applies too.
	Dataset string
	rules

	// columns and rows are nil where the case says nothing of them.
	columns, rows      []value
	ordered, truncated bool
	refused            fault.Code
	message, notice    string
	never              []forbidden
}

// value is a tree of []value, map[string]value, string and nil. In a reply it
// also holds json.Number and bool; in a case, those are strings as they were spelled.
type value = any

// forbidden is shown as it was spelled, so that a variable's value stays out of reports.
type forbidden struct{ text, spelled string }

var caseShape = yamldoc.Shape{What: "a case", Required: []string{"name"}, Optional: []string{
	"role", "key", "sql", "connection", "tool", "arguments", "dataset",
	"rows", "columns", "ordered", "truncated", "refused", "message", "never", "notice", "masks", "lookups", "summary",
}}

type reader struct{ yamldoc.Reader }

// Load reads files of cases. The error is a config.Problems with every mistake.
func Load(paths []string, getenv func(string) string) ([]Case, error) {
	var cases []Case
	var problems config.Problems
	for _, path := range paths {
		r := reader{yamldoc.Reader{Getenv: getenv}}
		cases = append(cases, r.file(path)...)
		slices.SortStableFunc(r.Mistakes, func(a, b yamldoc.Mistake) int { return cmp.Compare(a.At.Line, b.At.Line) })
		for _, mistake := range slices.Compact(r.Mistakes) {
			problems = append(problems, config.Problem{At: config.Position(mistake.At), Message: mistake.Message})
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return cases, nil
}

func (r *reader) file(path string) (cases []Case) {
	data, err := readFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		r.Fail(yamldoc.Position{File: path}, "cannot read the file: %v", err)
		return nil
	}
	root := r.Parse(path, data)
	if root.Is(yamldoc.Null) || root.Is(yamldoc.List) && len(root.Items) == 0 {
		r.Fail(root.At, "the file has no cases")
		return nil
	}
	for _, item := range r.Items(root, "a file of cases") {
		mistakes := len(r.Mistakes)
		f := r.Fields(item, caseShape)
		// A misspelled key would also be reported as a missing one.
		if len(r.Mistakes) == mistakes {
			r.checkKeys(item.At, f)
		}
		c := Case{
			At:   config.Position(item.At),
			Name: r.nonBlank(f["name"], "name"),
			Role: r.nonBlank(f["role"], "role"),
			Key:  r.nonBlank(f["key"], "key"),

			Dataset: r.nonBlank(f["dataset"], "dataset"),
			rules:   r.rules(f),
		}
		r.call(&c, f)
		r.expectations(&c, f)
		cases = append(cases, c)
	}
	return cases
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, yamldoc.MaxBytes+1))
}

// checkKeys refuses a case that asserts nothing, or has a key with no effect.
func (r *reader) checkKeys(at yamldoc.Position, f yamldoc.Fields) {
	if (f["role"] == nil) == (f["key"] == nil) {
		r.Fail(at, "a case needs exactly one of role and key")
	}
	if len(slices.DeleteFunc([]string{"sql", "tool", "dataset"}, func(key string) bool { return f[key] == nil })) != 1 {
		r.Fail(at, "a case needs exactly one of sql and tool, or else dataset")
	}
	if cmp.Or(f["rows"], f["columns"], f["refused"], f["never"], f["notice"], f["masks"], f["lookups"], f["summary"]) == nil {
		r.Fail(at, "this case asserts nothing; give rows, columns, refused, never or notice, or for a dataset masks, lookups or summary")
	}
	for _, pair := range [][2]string{
		{"connection", "sql"}, {"arguments", "tool"}, {"ordered", "rows"}, {"message", "refused"},
		{"masks", "dataset"}, {"lookups", "dataset"}, {"summary", "dataset"},
	} {
		if n := f[pair[0]]; n != nil && f[pair[1]] == nil {
			r.Fail(n.At, "%s needs %s", pair[0], pair[1])
		}
	}
	for _, key := range []string{"rows", "columns", "truncated", "notice", "masks", "lookups", "summary"} {
		if n := f[key]; n != nil && f["refused"] != nil {
			r.Fail(n.At, "%s cannot go with refused, since a refusal has no table", key)
		}
	}
}

func (r *reader) call(c *Case, f yamldoc.Fields) {
	c.Tool = r.nonBlank(f["tool"], "tool")
	arguments := map[string]value{}
	for _, name := range []string{"sql", "connection"} {
		if f[name] != nil {
			arguments[name] = r.cleanlyPasted(f[name], name, isLayout)
		}
	}
	// Numbers and booleans go as strings, which the tools read with every digit.
	argument := func(n *yamldoc.Node, what string) (string, bool) { return r.Padded(n, what, isLayout) }
	for _, pair := range r.Pairs(f["arguments"], "arguments") {
		arguments[pair.Key] = r.value(pair.Value, argument)
	}
	c.Arguments, _ = json.Marshal(arguments) // a tree of strings always encodes
}

func (r *reader) expectations(c *Case, f yamldoc.Fields) {
	if f["rows"] != nil {
		c.rows = []value{}
	}
	for _, row := range r.Items(f["rows"], "rows") {
		if !row.Is(yamldoc.List) {
			r.Fail(row.At, "each row must be a list, as in rows: [[1, a], [2, b]]")
		}
		c.rows = append(c.rows, r.value(row, r.Text))
	}
	for _, name := range r.nonEmptyItems(f["columns"], "columns") {
		c.columns = append(c.columns, r.nonBlank(name, "a column's name"))
	}
	for _, item := range r.nonEmptyItems(f["never"], "never") {
		text := r.cleanlyPasted(item, "a value of never", yamldoc.IsInvisible)
		c.never = append(c.never, forbidden{strings.TrimFunc(text, yamldoc.IsInvisible), item.Text})
	}
	c.notice = r.nonBlank(f["notice"], "notice")
	c.ordered = r.Bool(f["ordered"], "ordered", false)
	c.truncated = r.Bool(f["truncated"], "truncated", false)
	c.refused, c.message = r.code(f["refused"]), r.nonBlank(f["message"], "message")
}

func (r *reader) code(n *yamldoc.Node) fault.Code {
	var codes []string
	for _, meaning := range fault.Codes {
		codes = append(codes, string(meaning.Code))
	}
	code := r.nonBlank(n, "refused")
	if code != "" && !slices.Contains(codes, code) {
		r.Fail(n.At, "refused must be one of %s%s", strings.Join(codes, ", "), suggest.Hint(code, codes))
	}
	return fault.Code(code)
}

// nonBlank reads a text that may be absent, but not blank.
func (r *reader) nonBlank(n *yamldoc.Node, what string) string {
	text, ok := r.Text(n, what)
	if ok && strings.TrimSpace(text) == "" {
		r.Fail(n.At, "%s is empty", what)
	}
	return text
}

// cleanlyPasted is nonBlank for a text in which a curly quote or an invisible character would make the case pass wrongly.
func (r *reader) cleanlyPasted(n *yamldoc.Node, what string, harmless func(rune) bool) string {
	if _, ok := r.Padded(n, what, harmless); !ok {
		return ""
	}
	return r.nonBlank(n, what)
}

// isLayout matches the space that a block of several lines has around it.
func isLayout(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }

func (r *reader) nonEmptyItems(n *yamldoc.Node, what string) []*yamldoc.Node {
	if n.Is(yamldoc.List) && len(n.Items) == 0 {
		r.Fail(n.At, "%s is empty, so it asserts nothing", what)
	}
	return r.Items(n, what)
}

func (r *reader) value(n *yamldoc.Node, scalar func(*yamldoc.Node, string) (string, bool)) value {
	switch n.Kind {
	case yamldoc.Scalar:
		text, _ := scalar(n, "a value")
		return text
	case yamldoc.List:
		items := make([]value, len(n.Items))
		for i, item := range n.Items {
			items[i] = r.value(item, scalar)
		}
		return items
	case yamldoc.Map:
		fields := map[string]value{}
		for _, pair := range n.Pairs {
			fields[pair.Key] = r.value(pair.Value, scalar)
		}
		return fields
	default:
		return nil
	}
}
