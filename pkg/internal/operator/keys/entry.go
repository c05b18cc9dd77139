package keys

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// Entry is what a new key is to be.
type Entry struct {
	Name, Role string
	// Expires is zero for a key that never does.
	Expires    time.Time
	Attributes map[string]config.Attribute
}

// Node returns the entry as a configuration has it.
func (e Entry) Node(digest string) *yamldoc.Node {
	entry := &yamldoc.Node{Kind: yamldoc.Map, Pairs: []yamldoc.Pair{
		{Key: "name", Value: yamldoc.Literal(e.Name)},
		{Key: "sha256", Value: yamldoc.Literal(digest)},
		{Key: "role", Value: yamldoc.Literal(e.Role)},
	}}
	if !e.Expires.IsZero() {
		entry.Pairs = append(entry.Pairs, yamldoc.Pair{Key: "expires", Value: yamldoc.Literal(day(e.Expires))})
	}
	attributes := &yamldoc.Node{Kind: yamldoc.Map}
	for _, name := range slices.Sorted(maps.Keys(e.Attributes)) {
		value := &yamldoc.Node{Kind: yamldoc.List}
		for _, text := range e.Attributes[name].Values {
			value.Items = append(value.Items, yamldoc.Literal(text))
		}
		if !e.Attributes[name].List {
			value = value.Items[0]
		}
		attributes.Pairs = append(attributes.Pairs, yamldoc.Pair{Key: name, Value: value})
	}
	if len(attributes.Pairs) > 0 {
		entry.Pairs = append(entry.Pairs, yamldoc.Pair{Key: "attributes", Value: attributes})
	}
	return entry
}

func day(t time.Time) string { return t.Format(time.DateOnly) }

// ParseExpiry reads the value of --expires.
func ParseExpiry(text string) (time.Time, error) {
	date, ok := config.ParseExpiry(text)
	switch {
	case !ok:
		return date, fmt.Errorf("--expires is %q; give a date as YYYY-MM-DD", text)
	case !date.After(time.Now()):
		return date, fmt.Errorf("--expires is %s, so the key would never work", text)
	}
	return date, nil
}

// listItem matches an item of [A, "B, C"]. One of its groups has the text.
var listItem = regexp.MustCompile(`"([^"]*)" *(?:,|$)|'([^']*)' *(?:,|$)|([^, ](?:[^,]*[^, ])?)`)

// ParseAttributes reads the values of --attr.
func ParseAttributes(flags []string) (map[string]config.Attribute, error) {
	attributes := map[string]config.Attribute{}
	for _, flag := range flags {
		name, value, found := strings.Cut(flag, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("--attr is %q; give NAME=VALUE", flag)
		}
		earlier, isList := attributes[name]
		items := []string{value}
		if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
			isList, items = true, nil
			for _, match := range listItem.FindAllStringSubmatch(value[1:len(value)-1], -1) {
				items = append(items, strings.Join(match[1:], ""))
			}
		}
		for _, item := range items {
			if err := checkTyped(item); err != nil {
				return nil, fmt.Errorf("a value of --attr %s %w; retype it", name, err)
			}
		}
		attributes[name] = config.Attribute{List: isList, Values: append(earlier.Values, items...)}
	}
	return attributes, nil
}

// checkTyped finds the slips that no later check would question, since an entry quotes each value.
func checkTyped(text string) error {
	if !utf8.ValidString(text) {
		return errors.New("is not UTF-8 text")
	}
	return yamldoc.CheckPasted(text)
}
