package postgres

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// instantText captures the year, the rest up to the seconds, the fraction, the offset and the era.
var instantText = regexp.MustCompile(`(\d{4,})(-\d\d-\d\d \d\d:\d\d:\d\d)(\.\d+)?([-+][\d:]+)( BC)?`)

// inUTC respells an instant such as "2025-03-09 19:00:00.5-05" as a session in UTC would.
func inUTC(text []byte) []byte {
	if bytes.HasSuffix(text, []byte("+00")) {
		return text
	}
	parts := instantText.FindSubmatch(text)
	if parts == nil {
		return text
	}
	// Both always parse, and the year 0 has every day.
	year, _ := strconv.Atoi(string(parts[1]))
	local, _ := time.Parse("-01-02 15:04:05", string(parts[2]))
	if parts[5] != nil {
		year = 1 - year
	}
	offset, _ := parseClock(string(parts[4]))
	utc := local.AddDate(year, 0, 0).Add(-time.Duration(offset) * time.Microsecond)
	era := ""
	year = utc.Year()
	if year < 1 {
		year, era = 1-year, " BC"
	}
	return fmt.Appendf(nil, "%04d%s%s+00%s", year, utc.Format("-01-02 15:04:05"), parts[3], era)
}

func writeInstant(out *output, t *pgType, text []byte) { writeMoment(out, t, inUTC(text)) }

func writeInstantRange(out *output, _ *pgType, text []byte) {
	out.Text(instantText.ReplaceAllFunc(text, inUTC))
}
