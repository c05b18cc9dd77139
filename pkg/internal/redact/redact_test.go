package redact

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEmailsAgreesWithThePattern(t *testing.T) {
	pattern := regexp.MustCompile(EmailPattern(RE2))
	pieces := rapid.SampledFrom([]string{"a", "bc", "ł", "1", "@", "@", ".", ".", "-", "_", " ", "語", "x@y.zz", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "pieces"), "")
		got, count := Emails([]byte(text))
		if want := pattern.ReplaceAllString(text, Email); string(got) != want || count != len(pattern.FindAllString(text, -1)) {
			t.Fatalf("%q gives %q (%d), want %q", text, got, count, want)
		}
		size := rapid.IntRange(0, 40).Draw(t, "size")
		if head, _ := EmailsInHead([]byte(text), size); !bytes.HasPrefix(got, head) || len(head) < min(size, len(got)) || len(head) > size+len(Email) {
			t.Fatalf("the first %d bytes of %q are not %q", size, got, head)
		}
	})
}

func TestPhonePattern(t *testing.T) {
	pattern := regexp.MustCompile(PhonePattern(RE2))
	for _, number := range []string{
		"+49 0711 2842222", "+1 (780) 428-9482", "+55 (12) 3923-5555", "+14155550123", "(415) 555-0123", "1 (780) 836-9987", "415.555.0123",
		"1-800-555-0199", "020 7946 0958", "0711/2842222", "01 23 45 67 89", "0044 20 7946 0958", "4155550123", "555-0123",
	} {
		if got := pattern.ReplaceAllString("call "+number+", thanks", Phone); got != "call [phone], thanks" {
			t.Errorf("%s gives %q", number, got)
		}
	}
	for _, text := range []string{"2020-01-15 10:30:00", "01.02.2024 10:15", "01/02/2024", "192.168.100.200", "1990-1995", "12345678", "1,234,567.89", "+15 points"} {
		if pattern.MatchString(text) {
			t.Errorf("%q is taken for a phone number", text)
		}
	}
}
