package auditreport

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Question holds the command's flags as they were typed. A call must match one value of each list that is not empty.
type Question struct {
	// Since and Until are nil for no bound. Now is what "7d" counts back from.
	Since, Until *string
	Now          time.Time

	Keys, Roles, Datasets, Columns []string
	// Lookups are raw values, which need the gateway's Salt, or pseudonyms from the log.
	Lookups []string
	Salt    string
	Denied  bool

	By []string
}

const day = 24 * time.Hour

var (
	ageForm       = regexp.MustCompile(`^([0-9]{1,4})([hdw])$`)
	ageUnits      = map[string]time.Duration{"h": time.Hour, "d": day, "w": 7 * day}
	pseudonymForm = regexp.MustCompile(`^pii_[0-9a-f]{16}$`)
)

// period gives the first instant that counts, and the first that no longer does. A date's whole day counts at both ends.
func (q Question) period() (since, until time.Time, err error) {
	until = time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)
	if q.Since != nil {
		if since, err = q.instant("--since", *q.Since, 0); err != nil {
			return since, until, err
		}
	}
	if q.Until != nil {
		if until, err = q.instant("--until", *q.Until, day); err != nil {
			return since, until, err
		}
	}
	if !since.Before(until) {
		err = fmt.Errorf("the period would start at %s and end at %s; is --since before --until?",
			since.Format(time.RFC3339), until.Format(time.RFC3339))
	}
	return since, until, err
}

func (q Question) instant(flag, typed string, afterDate time.Duration) (time.Time, error) {
	text := strings.TrimSpace(typed)
	if age := ageForm.FindStringSubmatch(strings.ToLower(text)); age != nil {
		count, _ := strconv.Atoi(age[1]) // the pattern has checked it
		return q.Now.UTC().Add(-time.Duration(count) * ageUnits[age[2]]), nil
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date.Add(afterDate), nil
	}
	value, err := schema.Parse(strings.ToUpper(text), schema.Type{Kind: schema.Instant})
	if err != nil {
		return time.Time{}, fmt.Errorf("%s is %q; give a date such as 2026-03-01, a time such as 2026-03-01T14:30:00+01:00, "+
			"or an age such as 12h, 7d or 4w", flag, typed)
	}
	return time.Parse("2006-01-02 15:04:05Z07:00", value.Text)
}

// pseudonyms gives those under which the log may have a looked-up value. The log does not say of which type its column
// was, so after the pseudonym of the very text come those of the gateway's spellings for other types.
func (q Question) pseudonyms(text string) ([]string, error) {
	if pseudonymForm.MatchString(text) {
		return []string{text}, nil
	}
	if q.Salt == "" {
		return nil, fmt.Errorf("--lookup needs the gateway's %s, since the log has only pseudonyms", policy.SaltVariable)
	}
	pseudonyms := []string{policy.AuditPseudonym(q.Salt, schema.Value{Text: text})}
	for _, kind := range []schema.Kind{schema.Decimal, schema.UUID, schema.Date, schema.Timestamp, schema.Instant} {
		if value, err := schema.Parse(text, schema.Type{Kind: kind}); err == nil && value.Text != text {
			pseudonyms = append(pseudonyms, policy.AuditPseudonym(q.Salt, value))
		}
	}
	return pseudonyms, nil
}
