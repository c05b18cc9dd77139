package config

import (
	"bytes"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// The first part of a YAML file is often valid, and may lack a row filter or an
// expiry. These name the losses that let nobody see more; any other is taken to.
var (
	// grants are lists whose later items can be lost.
	grants = []string{"keys", "sha256", "roles", "datasets", "columns", "metrics", "references", "allowed_functions", "allowed_origins"}
	// harmless are keys that can be lost, or without which a file is invalid anyway.
	harmless = slices.Concat(grants, limitsShape.Optional, serverShape.Optional, []string{
		"name", "description", "grain", "time_column", "primary_key", "keys_file", "api_key_env", "monitoring", "pii_clearance",
		"role", "default_role", "toolset", "oidc", "server", "limits", "max_connections",
	})
	// references hold names, whose first part may be the name of something wider.
	references = []string{"role", "default_role", "datasets"}
	// freeKeyed are mappings whose keys are the operator's own names.
	freeKeyed = []string{"row_filters", "hidden_columns", "attributes"}
)

// lostEnd reports whether text looks like a version of before that was cut short
// at the cost of a protection, and names the key that lost something.
func lostEnd(before, text []byte) (key string, lost bool) {
	// A long keys file need not be parsed twice more if it grew, or ends in the same entry.
	lastEntry := text[max(bytes.LastIndex(text, []byte("\n- ")), 0):]
	if bytes.HasPrefix(text, before) || bytes.Contains(lastEntry, []byte("sha256")) && bytes.HasSuffix(before, lastEntry) {
		return "", false
	}
	var r yamldoc.Reader
	old, now := r.Parse("", before), r.Parse("", text)
	if old == nil || now == nil {
		return "", false
	}
	// A value that was shortened by hand ends its line where the old one went on.
	lastLine := text[bytes.LastIndexByte(bytes.TrimRight(text, "\r\n"), '\n')+1:]
	midLine := !bytes.HasSuffix(text, []byte("\n"))
	mayEndInValue := midLine || bytes.Contains(before, lastLine)
	// Under extends, what is lost at the top level comes from the base instead.
	strict := old.Value("extends") != nil

	// A cut can only shorten the last value, the last value in that, and so on.
	for key = "keys"; old != nil && old.Kind == now.Kind && !now.Delimited(); {
		expendable := !slices.Contains(freeKeyed, key) && !strict
		switch now.Kind {
		case yamldoc.Map:
			pairs := ownPairs(now)
			if len(pairs) == 0 {
				return "", false
			}
			for _, pair := range pairsAfter(ownPairs(old), pairs) {
				// A file that lacks attributes which a role uses is invalid, unless `<<` brings others.
				if pair.Key == "attributes" && expendable && now.Value(pair.Key) == nil {
					continue
				}
				if !expendable || !slices.Contains(harmless, pair.Key) {
					return pair.Key, true
				}
			}
			last := pairs[len(pairs)-1]
			if !slices.Contains(freeKeyed, key) {
				key = last.Key
			}
			old, now, strict = old.Value(last.Key), last.Value, false
			if now.Is(yamldoc.Null) && old != nil && !old.Is(yamldoc.Null) {
				return key, !slices.Contains(harmless, key)
			}
		case yamldoc.List:
			if len(now.Items) < len(old.Items) && !slices.Contains(grants, key) {
				return key, true
			}
			old, now = counterpart(old.Items, now.Items), now.Items[len(now.Items)-1]
		default:
			shortened := old.Text != now.Text && strings.HasPrefix(old.Text, strings.TrimSpace(now.Text))
			return key, shortened && (mayEndInValue && !slices.Contains(harmless, key) || midLine && slices.Contains(references, key))
		}
	}
	return "", false
}

// ownPairs leaves out those that `<<` brought in from further up.
func ownPairs(n *yamldoc.Node) []yamldoc.Pair {
	return slices.DeleteFunc(slices.Clone(n.Pairs), func(pair yamldoc.Pair) bool { return pair.At.Line < n.At.Line })
}

// pairsAfter returns the old pairs that follow the last one that is kept.
func pairsAfter(old, kept []yamldoc.Pair) []yamldoc.Pair {
	keys := make(map[string]bool, len(kept))
	for _, pair := range kept {
		keys[pair.Key] = true
	}
	for i, pair := range slices.Backward(old) {
		if keys[pair.Key] {
			return old[i+1:]
		}
	}
	return old
}

// counterpart finds what the last item was before: by its name, or else by its place.
func counterpart(old, items []*yamldoc.Node) *yamldoc.Node {
	last := len(items) - 1
	name := nameOf(items[last])
	if i := slices.IndexFunc(old, func(item *yamldoc.Node) bool { return nameOf(item) == name }); i >= 0 && name != "" {
		return old[i]
	}
	// The cut may have gone through the name.
	if last < len(old) && strings.HasPrefix(nameOf(old[last]), name) {
		return old[last]
	}
	return nil
}

func nameOf(item *yamldoc.Node) string {
	if name := item.Value("name"); name != nil {
		return name.Text
	}
	return ""
}
