package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/sql/condition"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// environmentPrefix starts the name of an api_key_env key.
const environmentPrefix = "env:"

const badAttributeName = "an attribute's name must be ASCII letters, digits and _, not starting with a digit"

var emptyDigest = digestOf("")

func digestOf(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

func (l *loader) readKeysFile(n *yamldoc.Node) {
	if path := l.optionalText(n, "keys_file"); path != "" {
		l.config.keysFile = relativeTo(n, path)
		if _, given := l.texts[l.config.keysFile]; given || !l.review.skipsKeysFile(l.config.keysFile) {
			l.readKeys(l.parseFile(l.config.keysFile, n.At), "a keys file")
		}
	}
}

func (l *loader) readKeys(n *yamldoc.Node, what string) {
	l.config.Keys = slices.Grow(l.config.Keys, n.Len()+len(l.config.Roles))
	for item := range l.Each(unlessNull(n), what) {
		if f := l.Fields(item, keyShape); f != nil {
			l.config.Keys = append(l.config.Keys, l.key(item.At, f))
		}
	}
}

func (l *loader) key(at yamldoc.Position, f yamldoc.Fields) Key {
	key := Key{
		At:      Position(at),
		Name:    l.name(f["name"], "a key's name", freeNames),
		Role:    l.text(f["role"], "role"),
		Expires: l.expiry(f["expires"]),
	}
	earlier := cmp.Or(l.earlierKeys[key.Name], &Key{})
	key.Attributes = attributeMap(l.attributes(f["attributes"]), earlier.Attributes)
	l.declare(l.keyNames, f["name"], "the key", key.Name)
	if strings.HasPrefix(key.Name, environmentPrefix) {
		l.Fail(f["name"].At, "a key's name may not start with %q, which is reserved for api_key_env", environmentPrefix)
	}
	if strings.HasPrefix(key.Name, SubjectPrefix) {
		l.Fail(f["name"].At, "a key's name may not start with %q, which is reserved for the subjects of tokens", SubjectPrefix)
	}
	key.SHA256 = l.digests(f["sha256"], key.Name)
	if key.Role != "" {
		if role, ok := lookup(l, l.roles, f["role"].At, "role", key.Role); ok {
			key.Limits = role.Limits
			l.checkAttributes(key, role)
		}
	}
	key.Limits = l.limits(f["limits"], key.Limits)
	if slices.Equal(key.SHA256, earlier.SHA256) && key.Name == earlier.Name {
		key.Name, key.SHA256 = earlier.Name, earlier.SHA256
	}
	return key
}

// KeysByName makes an index of Keys.
func (c *Config) KeysByName() map[string]*Key {
	byName := make(map[string]*Key, len(c.Keys))
	for i := range c.Keys {
		byName[c.Keys[i].Name] = &c.Keys[i]
	}
	return byName
}

// ExpiryNotice is how long before its expiry a key is said to expire soon. The alert in deploy/prometheus agrees.
const ExpiryNotice = 14 * 24 * time.Hour

// ExpiredAt reports whether the key has stopped by then.
func (k *Key) ExpiredAt(then time.Time) bool { return !k.Expires.IsZero() && !then.Before(k.Expires) }

// namedAttribute is an entry of Key.Attributes, without the 400 bytes of a map.
type namedAttribute struct {
	name string
	Attribute
}

func sameAttributes(attributes []namedAttribute, byName map[string]Attribute) bool {
	differs := func(a namedAttribute) bool { other, has := byName[a.name]; return !has || !a.equal(other) }
	return len(byName) == len(attributes) && !slices.ContainsFunc(attributes, differs)
}

// attributeMap returns earlier if that holds the same.
func attributeMap(attributes []namedAttribute, earlier map[string]Attribute) map[string]Attribute {
	if earlier != nil && sameAttributes(attributes, earlier) {
		return earlier
	}
	byName := make(map[string]Attribute, len(attributes))
	for _, a := range attributes {
		byName[a.name] = a.Attribute
	}
	return byName
}

func (a Attribute) equal(b Attribute) bool {
	return a.List == b.List && slices.Equal(a.Values, b.Values)
}

// ParseDigest reads a value of sha256, and returns it as a Key has it.
func ParseDigest(text string) (string, bool) {
	digest := strings.ToLower(strings.TrimSpace(text))
	sum, err := hex.DecodeString(digest)
	return digest, err == nil && len(sum) == sha256.Size
}

func (l *loader) digests(n *yamldoc.Node, keyName string) []string {
	items := []*yamldoc.Node{n}
	if n.Is(yamldoc.List) {
		items = l.nonEmptyItems(n, "sha256")
	}
	var digests []string
	for _, item := range items {
		switch digest, ok := ParseDigest(l.text(item, "sha256")); {
		case digest == "":
		case !ok:
			l.Fail(item.At, "sha256 must be the key's digest in 64 hex digits, never the key itself; `warehouse-mcp hash-key` prints it")
		case digest == emptyDigest:
			l.Fail(item.At, "sha256 is the digest of an empty key")
		default:
			l.claimDigest(item.At, digest, keyName)
			digests = append(digests, digest)
		}
	}
	return digests
}

func (l *loader) claimDigest(at yamldoc.Position, digest, keyName string) {
	if owner, ok := l.keyDigests[digest]; ok {
		l.Fail(at, "the key %q has a digest that already belongs to %q; each needs a secret of its own", keyName, owner)
		return
	}
	l.keyDigests[digest] = keyName
}

var dateSeparators = strings.NewReplacer("/", "-", ".", "-")

// ParseExpiry reads a date whose year comes first, such as 2027-06-30 or 2027/6/30.
// With the year last, the order of day and month would be a guess.
func ParseExpiry(text string) (time.Time, bool) {
	day, err := time.Parse("2006-1-2", dateSeparators.Replace(strings.TrimSpace(text)))
	// The zero time would mean that the key never expires.
	return day, err == nil && !day.IsZero()
}

func (l *loader) expiry(n *yamldoc.Node) time.Time {
	text := l.text(n, "expires")
	day, ok := ParseExpiry(text)
	if !ok && text != "" {
		l.Fail(n.At, "expires must be a date written YYYY-MM-DD, such as 2027-06-30")
	}
	return day
}

func (l *loader) attributes(n *yamldoc.Node) (attributes []namedAttribute) {
	for _, pair := range l.Pairs(unlessNull(n), "attributes") {
		if !condition.IsAttributeName(pair.Key) {
			l.Fail(pair.At, badAttributeName)
		}
		attribute := Attribute{List: pair.Value.Kind == yamldoc.List}
		items := []*yamldoc.Node{pair.Value}
		if attribute.List {
			items = l.Items(pair.Value, "")
		}
		for _, item := range items {
			value, ok := l.Exact(item, "an attribute's value")
			if ok && strings.ContainsRune(value, 0) {
				l.Fail(item.At, "an attribute's value may not hold NUL")
			}
			attribute.Values = append(attribute.Values, value)
		}
		attributes = append(attributes, namedAttribute{pair.Key, attribute})
	}
	return attributes
}

func (l *loader) checkAttributes(key Key, role *declaredRole) {
	at := yamldoc.Position(key.At)
	for _, name := range slices.Sorted(maps.Keys(role.required)) {
		need := role.required[name]
		switch attribute, ok := key.Attributes[name]; {
		case !ok:
			l.Fail(at, "the key %q lacks the attribute %q: role %q uses %s", key.Name, name, role.Name, need.describe(name))
		case attribute.List != need.list:
			l.Fail(at, "the key %q has the attribute %q in the wrong form: role %q uses %s", key.Name, name, role.Name, need.describe(name))
		}
	}
}

// EnvironmentKeyName is the name of the key that the role's api_key_env gives.
func (r *Role) EnvironmentKeyName() string { return environmentPrefix + r.APIKeyEnv }

func (l *loader) addEnvironmentKeys() {
	taken := map[string]yamldoc.Position{}
	for _, role := range l.config.Roles {
		n := l.roles[role.Name].fields["api_key_env"]
		if !variableNames.pattern.MatchString(role.APIKeyEnv) || !l.declare(taken, n, "the api_key_env", role.APIKeyEnv) {
			continue
		}
		secret := strings.TrimSpace(l.Getenv(role.APIKeyEnv))
		if secret == "" {
			continue
		}
		key := Key{
			At:     Position(n.At),
			Name:   role.EnvironmentKeyName(),
			SHA256: []string{digestOf(secret)},
			Role:   role.Name,
			Limits: role.Limits,
		}
		l.claimDigest(n.At, key.SHA256[0], key.Name)
		l.config.Keys = append(l.config.Keys, key)
	}
}
