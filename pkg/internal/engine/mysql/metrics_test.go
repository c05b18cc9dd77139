package mysql

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

func TestMetricTemplates(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		backendtest.RunMetrics(t, backendtest.MetricEngine{
			Dialect: templates, Value: withoutOffset, HasNarrowInstants: true,
			Open:      func(t *testing.T, script string) engine.Backend { return newDatabase(t, server, script).Backend },
			Types:     map[string]string{"TIMESTAMP": "datetime(6)", "TIMESTAMP WITH TIME ZONE": "timestamp(6) NULL"},
			TextTypes: []string{"text COLLATE utf8mb4_turkish_ci", "char(200) COLLATE utf8mb3_bin", "text CHARACTER SET utf16"},
			OtherValues: map[string]string{
				"json": `'{"a": 1}'`, "enum('ok')": "'ok'", "varbinary(3)": "x'ff'", "time": "'10:00'", "bit(9)": "300", "year": "1999",
			},
		})
	})
}

func (d *database) rowsOf(t *testing.T, sql string) (rows [][]string) {
	t.Helper()
	query := backendtest.Query(sql)
	query.Caps = result.Caps{MaxRows: 100_000, MaxChars: 100 << 20, MaxCellChars: 2000}
	table, err := d.Run(t.Context(), query)
	if err != nil {
		t.Fatalf("%.500s\nfailed: %#v", sql, err)
	}
	if err := json.Unmarshal(table.Rows, &rows); err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestExactNumbersGoBelowZero(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "DO 0")
		for i, typeName := range []string{"bigint unsigned", "decimal(5,0) unsigned", "double unsigned", "year", "bit(12)"} {
			from, column := d.onColumn(t, i, typeName, "2000")
			v := templates.Exact("v", column)
			sql := fmt.Sprintf("SELECT n FROM (SELECT %s - %[1]s * %[1]s AS n%s %s) AS t", v, from, templates.Barrier())
			backendtest.WantRows(t, d, backendtest.Query(sql), "[[-3998000]]")
		}
	})
}

func TestMatchesKnowsEveryLettersCases(t *testing.T) {
	var letters []rune
	for r := range rune(unicode.MaxRune) {
		if unicode.SimpleFold(r) != r {
			letters = append(letters, r)
		}
	}
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "DO 0")
		const size = 20
		for start := 0; start < len(letters); start += size {
			part := string(letters[start:min(start+size, len(letters))])
			other := quoteText(strings.Map(unicode.SimpleFold, part))
			test := templates.Matches(other, schema.Type{Kind: schema.Text}, dialect.Pattern{Text: part}, templates.Literal)
			backendtest.WantRows(t, d, backendtest.Query("SELECT "+test), "[[1]]")
		}
	})
}

var zones = flag.String("zones", "America/New_York Europe/Dublin Australia/Lord_Howe Africa/Casablanca America/Santiago America/Nuuk "+
	"Asia/Jerusalem Africa/Cairo Pacific/Apia Asia/Kathmandu Etc/GMT+5", "the zones whose SQL is checked at each change of their clocks")

// aroundChanges gives the first second of each of a zone's offsets in some years, and the one before it.
func aroundChanges(zone *time.Location) (instants []time.Time) {
	for _, years := range [][2]int{{1800, 2135}, {2399, 2402}, {9998, 10_000}} {
		at, end := time.Date(years[0], 1, 1, 0, 0, 0, 0, zone), time.Date(years[1], 1, -2, 0, 0, 0, 0, zone)
		for at.Before(end) {
			instants = append(instants, at.Add(-time.Second), at)
			if _, next := at.ZoneBounds(); next.IsZero() {
				break
			} else if next.After(at) {
				at = next
			} else {
				at = at.AddDate(0, 0, 1)
			}
		}
	}
	return instants
}

func TestZonesNeedNoTablesInTheServer(t *testing.T) {
	const layout = "2006-01-02T15:04:05"
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "CREATE TABLE times (id int PRIMARY KEY, instant datetime, clocks datetime)")
		for name := range strings.FieldsSeq(*zones) {
			zone, err := time.LoadLocation(name)
			if err != nil {
				t.Fatal(err)
			}
			instants := aroundChanges(zone)
			rows := make([]string, len(instants))
			for i, at := range instants {
				rows[i] = fmt.Sprintf("(%d, '%s', '%s')", i, at.UTC().Format(layout), at.Format(layout))
			}
			d.exec("DELETE FROM times; INSERT INTO times VALUES " + strings.Join(rows, ","))
			start := func(column string, grain dialect.Grain, stored, zone *time.Location) string {
				periods := dialect.Periods{Grain: grain, Stored: stored, Zone: zone, Kind: schema.Timestamp}
				return templates.StartOfPeriod(column, schema.Type{Kind: schema.Timestamp}, periods)
			}
			outputs := []string{start("instant", "day", nil, zone), start("instant", "hour", nil, zone), start("clocks", "minute", zone, nil)}
			for i, got := range d.rowsOf(t, "SELECT "+strings.Join(outputs, ", ")+" FROM times ORDER BY id") {
				at := instants[i]
				hour := at.Add(-time.Duration(at.Minute()*60+at.Second()) * time.Second)
				// A time that came twice means the second.
				_, offset := at.Zone()
				_, next := at.Add(time.Second).Zone()
				second := at.Add(time.Duration(max(offset-next, 0)) * time.Second)
				want := []string{at.Format("2006-01-02T00:00:00"), hour.UTC().Format(layout), second.UTC().Truncate(time.Minute).Format(layout)}
				if fmt.Sprint(got) != fmt.Sprint(want) {
					t.Errorf("%s, %s: got %q, want %q", name, at, got, want)
					break
				}
			}
		}
	})
}
