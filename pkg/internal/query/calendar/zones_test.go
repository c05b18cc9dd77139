package calendar_test

import (
	"strings"
	"testing"
	"time"

	"warehouse-mcp/pkg/internal/query/calendar"
)

func TestUnclearMidnights(t *testing.T) {
	for _, test := range []struct {
		zone     string
		from, to int
		want     string
	}{
		{"America/Havana", 2023, 2025, "2023-11-05 2024-11-03"},
		{"America/Havana", 2096, 2098, "2096-11-04 2097-11-03"}, // by its rule, over the end of a leap year
		{"America/St_Johns", 2010, 2011, "2010-11-07"},          // back from 00:01 to 23:01
		{"America/Toronto", 1919, 1920, "1919-03-31"},           // on from 23:30 to 00:30
		{"America/Sao_Paulo", 2018, 2019, ""},                   // both changes are at midnight itself
		{"Europe/Berlin", 2000, 2100, ""},
		{"UTC", 1, 9999, ""},
	} {
		zone, err := time.LoadLocation(test.zone)
		if err != nil {
			t.Fatal(err)
		}
		newYear := func(year int) time.Time { return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC) }
		var dates []string
		for _, date := range calendar.UnclearMidnights(zone, newYear(test.from), newYear(test.to)) {
			dates = append(dates, date.Format(time.DateOnly))
		}
		if got := strings.Join(dates, " "); got != test.want {
			t.Errorf("%s from %d: got %q, want %q", test.zone, test.from, got, test.want)
		}
	}
}

func TestADayHasStartedWhileTheClocksShowTheOldOneAgain(t *testing.T) {
	zone, err := time.LoadLocation("America/St_Johns")
	if err != nil {
		t.Fatal(err)
	}
	secondHalfPastEleven := time.Date(2010, time.November, 7, 3, 0, 0, 0, time.UTC)
	if got := calendar.DayBound(secondHalfPastEleven, zone).Format(time.DateOnly); got != "2010-11-08" {
		t.Errorf("got %s", got)
	}
}
