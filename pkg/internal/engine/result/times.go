package result

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Date writes the date of t in UTC. Years are astronomical, as in ISO 8601:
// 1 BC is 0000, and a year outside 0000 to 9999 has a sign.
func (b *Builder) Date(t time.Time) { b.moment(t, "-01-02") }

// Timestamp writes a timestamp that has no zone, given as if it were in UTC.
func (b *Builder) Timestamp(t time.Time) { b.moment(t, "-01-02T15:04:05.999999999") }

// Instant writes a timestamp that has a zone, in UTC.
func (b *Builder) Instant(t time.Time) { b.moment(t, "-01-02T15:04:05.999999999Z") }

func (b *Builder) moment(t time.Time, afterYear string) {
	t = t.UTC()
	var scratch [48]byte
	text := scratch[:0]
	if t.Year() > 9999 {
		text = append(text, '+')
	}
	b.Text(t.AppendFormat(t.AppendFormat(text, "2006"), afterYear))
}

// Interval writes an ISO 8601 duration in which each part has its own sign.
func (b *Builder) Interval(months, days int32, micros int64) {
	const second, minute, hour = 1_000_000, 60_000_000, 3_600_000_000
	text := []byte("P")
	part := func(amount int64, unit byte) {
		if amount != 0 {
			text = append(strconv.AppendInt(text, amount, 10), unit)
		}
	}
	part(int64(months/12), 'Y')
	part(int64(months%12), 'M')
	part(int64(days), 'D')
	empty := len(text) == 1 && micros == 0
	if micros != 0 || empty {
		text = append(text, 'T')
	}
	part(micros/hour, 'H')
	part(micros%hour/minute, 'M')
	if rest := micros % minute; rest != 0 || empty {
		if rest < 0 {
			text, rest = append(text, '-'), -rest
		}
		fraction := strings.TrimRight(fmt.Sprintf(".%06d", rest%second), ".0")
		text = fmt.Appendf(text, "%d%sS", rest/second, fraction)
	}
	b.Text(text)
}
