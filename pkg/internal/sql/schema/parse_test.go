package schema

import "testing"

func TestParse(t *testing.T) {
	for _, test := range []struct {
		column Kind
		text   string
		kind   Kind
		want   string
	}{
		{Integer, "+007", Integer, "7"},
		{Integer, "100.0", Integer, "100"},
		{Integer, "1e3", Integer, "1000"},
		{Integer, "-2.50", Decimal, "-2.5"},
		{Integer, "9223372036854775808", Decimal, "9223372036854775808"},
		{Decimal, "0.10000000000000000001", Decimal, "0.10000000000000000001"},
		{Decimal, "1e300", Float, "1e+300"},
		{Bool, "TRUE", Bool, "true"},
		{Date, "2025-03-01T00:00:00Z", Date, "2025-03-01"},
		{Date, "2025-03-01 12:00", Timestamp, "2025-03-01 12:00:00"},
		{Timestamp, "2025-03-01T00:30:00.25+01:00", Timestamp, "2025-02-28 23:30:00.25"},
		{Instant, "2025-03-01", Instant, "2025-03-01 00:00:00+00:00"},
		{Time, "09:05", Time, "09:05:00"},
		{Bytes, "AP8=", Bytes, "00ff"},
	} {
		if got, err := Parse(test.text, Type{Kind: test.column}); err != nil || got.Text != test.want || got.Type.Kind != test.kind {
			t.Errorf("%q gives %+v, %v", test.text, got, err)
		}
	}
	for kind, texts := range map[Kind][]string{
		Integer: {"", "1 OR 1", "0x10", "NaN", "1,000", "1e999", "1_0"},
		Date:    {"01/02/2024", "2025-02-30", "0000-01-01"},
		Bool:    {"yes"},
		UUID:    {"x"},
		Text:    {"a\x00", "\xff"},
	} {
		for _, text := range texts {
			if got, err := Parse(text, Type{Kind: kind}); err == nil {
				t.Errorf("%q gives %+v", text, got)
			}
		}
	}
}

func TestHasOffset(t *testing.T) {
	for text, want := range map[string]bool{
		"2025-03-01": false, "2025-03-01 14:30": false, "2025-03-01T14:30:00.5": false,
		"2025-03-01T14:30Z": true, "2025-03-01 14:30:00+01": true, "2025-03-01T14:30:00-05:00": true,
	} {
		if got := HasOffset(text); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
