package dialect_test

import (
	"testing"

	postgresdialect "warehouse-mcp/pkg/internal/engine/postgres/dialect"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

func TestAlignZoneConvertsOnlyBetweenAnInstantAndALocalTime(t *testing.T) {
	zoned, alwaysUTC := postgresdialect.Dialect{}, sqlitedialect.Dialect{}
	for _, test := range []struct {
		dialect    dialect.Dialect
		own, other schema.Kind
		converted  bool
	}{
		{zoned, schema.Date, schema.Instant, true},
		{zoned, schema.Instant, schema.Timestamp, true},
		{zoned, schema.Instant, schema.Instant, false},
		{zoned, schema.Date, schema.Timestamp, false},
		{zoned, schema.Text, schema.Instant, false},
		{zoned, schema.Instant, schema.Time, false},
		{alwaysUTC, schema.Date, schema.Instant, false},
	} {
		got := dialect.AlignZone(test.dialect, "x", schema.Type{Kind: test.own}, schema.Type{Kind: test.other})
		if (got != "x") != test.converted {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestTypingIsStaticUnlessTheDialectHasItsOwn(t *testing.T) {
	integer := schema.Type{Kind: schema.Integer, Name: "INTEGER"}
	static := dialect.TypingOf(postgresdialect.Dialect{})
	metric, read := static.Metric("sum(n)", []schema.Column{{Name: "n", Type: integer}})
	if static.Untyped(integer) || static.ComparedColumn("n", integer) != "n" || static.ComparedValue("1", nil, "n", integer) != "1" ||
		static.TypeTest("n", integer) != "" || static.Unreadable("n", integer) != "" || metric != "sum(n)" || read != nil {
		t.Error("static typing changes a value")
	}
	if dialect.TypingOf(sqlitedialect.Dialect{}).TypeTest("n", integer) == "" {
		t.Error("the dialect's own typing is not used")
	}
}
