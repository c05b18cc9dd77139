package dialect

import (
	"archive/zip"
	"go/build"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The servers check the SQL of some zones, in the backend's tests.
func TestEveryZoneEndsInARuleAndIsShort(t *testing.T) {
	archive, err := zip.OpenReader(filepath.Join(build.Default.GOROOT, "lib", "time", "zoneinfo.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if len(archive.File) < 500 {
		t.Fatalf("found %d zones", len(archive.File))
	}
	for _, file := range archive.File {
		zone, err := time.LoadLocation(file.Name)
		if err != nil {
			t.Fatal(err)
		}
		o := offsetsOf(zone)
		for _, form := range []offsets{o, o.fromClocks(), o.withinHour()} {
			if sql := (converter{}).offset(form, "t"); strings.Contains(sql, "NULL") || len(sql) > 5000 {
				t.Errorf("%s: %s", zone, sql)
			}
		}
	}
}

func TestARangeOfTimesNeedsOnlyItsOwnChanges(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	day := func(year int, month time.Month) time.Time { return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC) }
	for c, want := range map[converter]string{
		{day(2000, 1), day(2000, 2)}: "-18000",
		{day(2000, 1), day(2000, 6)}: "CAST(ELT(INTERVAL(t, 63121878000) + 1, -18000, -14400) AS SIGNED)",
		{from: day(2024, 1)}:         "IF(YEAR(",
	} {
		if got := c.offset(offsetsOf(zone), "t"); !strings.HasPrefix(got, want) {
			t.Errorf("%v: got %s, want %s", c, got, want)
		}
	}
}
