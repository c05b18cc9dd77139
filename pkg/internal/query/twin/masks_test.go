package twin

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// mask is written in a configuration's words and in Go. The Go shares no code with the gateway.
type mask struct {
	config string
	// apply never gets NULL.
	apply func(raw string, zone *time.Location) string
	// sqlType is empty if the column keeps its own.
	sqlType string
}

func textMask(config string, apply func(raw string) string) mask {
	return mask{config, func(raw string, _ *time.Location) string { return apply(raw) }, "TEXT"}
}

var (
	clearMask     = mask{config: "clear", apply: func(raw string, _ *time.Location) string { return raw }}
	blankMask     = mask{config: "blank", apply: func(string, *time.Location) string { return null }}
	pseudonymMask = textMask("pseudonym", pseudonym)
	redactMask    = textMask("redact", redacted)
	domainMask    = textMask("domain", domain)
	yearMask      = periodMask("year", "2006", "-01-01")
	monthMask     = periodMask("month", "2006-01", "-01")
)

var pseudonymKey = func() string {
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write([]byte("twins"))
	return hex.EncodeToString(mac.Sum(nil))
}()

func pseudonym(raw string) string {
	sum := sha256.Sum256([]byte(pseudonymKey + raw))
	return "pii_" + hex.EncodeToString(sum[:8])
}

// These patterns are right only for the values that are drawn.
var (
	address = regexp.MustCompile(`[\w.]+@([\w.]+)`)
	phone   = regexp.MustCompile(`\d{3}-\d{3}-\d{4}`)
)

func redacted(raw string) string {
	return phone.ReplaceAllString(address.ReplaceAllString(raw, "[email]"), "[phone]")
}

func domain(raw string) string {
	if match := address.FindStringSubmatch(raw); match != nil && match[0] == raw {
		return strings.ToLower(match[1])
	}
	return null
}

func first(n int) mask {
	return textMask(fmt.Sprintf("{first: %d}", n), func(raw string) string {
		if characters := []rune(raw); len(characters) > n {
			return string(characters[:n]) + "***"
		}
		return "***"
	})
}

func last(n int) mask {
	return textMask(fmt.Sprintf("{last: %d}", n), func(raw string) string {
		if characters := []rune(raw); len(characters) > n {
			return "***" + string(characters[len(characters)-n:])
		}
		return "***"
	})
}

func periodMask(config, layout, firstDay string) mask {
	return mask{config, func(raw string, zone *time.Location) string {
		if date, err := time.Parse(time.DateOnly, raw); err == nil {
			return date.Format(layout) + firstDay
		}
		return must(time.Parse(time.DateTime, raw)).In(zone).Format(layout) + firstDay
	}, "DATE"}
}

func bucket(size string) mask {
	m := mask{config: "{bucket: " + size + "}", apply: func(raw string, _ *time.Location) string {
		quotient := new(big.Rat).Quo(rational(raw), rational(size))
		floor := new(big.Rat).SetInt(new(big.Int).Div(quotient.Num(), quotient.Denom()))
		return strings.TrimSuffix(floor.Mul(floor, rational(size)).FloatString(2), ".00")
	}}
	if strings.Contains(size, ".") {
		m.sqlType = "DECIMAL(10,2)"
	}
	return m
}

func rational(decimal string) *big.Rat {
	var r big.Rat
	check(r.UnmarshalText([]byte(decimal)))
	return &r
}
