package bigquery

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const maxLabelChars = 63

// labels marks a job with its caller, for the billing export.
func labels(role, key string) map[string]string {
	marks := map[string]string{"app": "warehouse-mcp"}
	for label, name := range map[string]string{"role": role, "key": key} {
		if name != "" {
			marks[label] = labelValue(name)
		}
	}
	return marks
}

// labelValue keeps a name that is valid as it is. Any other gets a hash of
// itself at the end, so that "Acme" and "acme" do not share a bill.
func labelValue(name string) string {
	value := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	if value == name && len(value) <= maxLabelChars {
		return value
	}
	suffix := fmt.Sprintf("-%.4x", sha256.Sum256([]byte(name)))
	return value[:min(len(value), maxLabelChars-len(suffix))] + suffix
}
