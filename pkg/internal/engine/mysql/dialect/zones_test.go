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
		for _, sql := range []string{o.sql("t"), o.fromClocks().sql("t"), o.withinHour().sql("t")} {
			if strings.Contains(sql, "NULL") || len(sql) > 5000 {
				t.Errorf("%s: %s", zone, sql)
			}
		}
	}
}
