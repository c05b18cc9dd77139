package config

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/sql/condition"
	"warehouse-mcp/pkg/internal/yamldoc"
)

var defaultLimits = Limits{
	MaxRows:           500,
	Timeout:           20 * time.Second,
	MaxResultChars:    40_000,
	MaxCellChars:      2000,
	MaxSQLChars:       20_000,
	RequestsPerMinute: 600,
	MaxConcurrent:     8,
	LookupsPerDay:     1000,
}

// The least timeout is a millisecond, since an engine reads 0 ms as no limit.
const minTimeoutSeconds, maxTimeoutSeconds = 0.001, 86_400

// limits returns n's limits over the base ones.
func (l *loader) limits(n *yamldoc.Node, base Limits) Limits {
	f := l.Fields(unlessNull(n), limitsShape)
	count := func(key string, most, fallback int) int { return l.Count(f[key], key, most, fallback) }
	limits := Limits{
		MaxRows:           count("max_rows", 10_000_000, base.MaxRows),
		Timeout:           l.timeout(f["timeout_s"], base.Timeout),
		MaxResultChars:    count("max_result_chars", 1_000_000_000, base.MaxResultChars),
		MaxCellChars:      count("max_cell_chars", 1_000_000_000, base.MaxCellChars),
		MaxSQLChars:       count("max_sql_chars", 1<<20, base.MaxSQLChars),
		RequestsPerMinute: count("requests_per_minute", 1_000_000_000, base.RequestsPerMinute),
		MaxConcurrent:     count("max_concurrent", 100_000, base.MaxConcurrent),
		BytesPerDay:       int64(count("bytes_per_day", maxBytes, int(base.BytesPerDay))),
		RowsPerDay:        int64(count("rows_per_day", maxBytes, int(base.RowsPerDay))),
		LookupsPerDay:     int64(count("lookups_per_day", 1_000_000_000, int(base.LookupsPerDay))),
	}
	if slices.ContainsFunc(l.config.Connections, func(c Connection) bool { return c.MaximumBytesBilled > 0 }) {
		l.checkBilledBytes(f["bytes_per_day"], "bytes_per_day", limits.BytesPerDay)
	}
	return limits
}

func (l *loader) timeout(n *yamldoc.Node, fallback time.Duration) time.Duration {
	text, ok := l.Text(n, "timeout_s")
	if !ok {
		return fallback
	}
	seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err == nil && seconds >= minTimeoutSeconds && seconds <= maxTimeoutSeconds {
		return time.Duration(seconds * float64(time.Second)).Round(time.Millisecond)
	}
	l.Fail(n.At, "timeout_s must be a number of seconds from %v to %v, such as 20 or 0.5", minTimeoutSeconds, maxTimeoutSeconds)
	return fallback
}

func (l *loader) toolset(n *yamldoc.Node) Toolset {
	switch toolset := Toolset(strings.ToLower(l.text(n, "toolset"))); toolset {
	case ToolsetWarehouse, ToolsetTables:
		return toolset
	case "":
	default:
		l.Fail(n.At, "toolset must be %q or %q", ToolsetWarehouse, ToolsetTables)
	}
	return ToolsetWarehouse
}

func (l *loader) readAllowLists(f yamldoc.Fields) {
	list := func(key string, rule nameRule) (names []string) {
		for _, item := range l.Items(unlessNull(f[key]), key) {
			names = append(names, l.name(item, "an entry of "+key, rule))
		}
		return names
	}
	l.config.AllowedFunctions = list("allowed_functions", functionNames)
	l.config.AllowedTypes = list("allowed_types", typeNames)
	l.config.AllowedOperators = list("allowed_operators", operatorNames)
}

func (l *loader) auditAttributes(n *yamldoc.Node) (names []string) {
	for _, item := range l.Items(unlessNull(n), "audit_attributes") {
		switch name := l.text(item, "an entry of audit_attributes"); {
		case name == "" || slices.Contains(names, name):
		case !condition.IsAttributeName(name):
			l.Fail(item.At, badAttributeName)
		default:
			names = append(names, name)
		}
	}
	return names
}

func (l *loader) server(n *yamldoc.Node) Server {
	f := l.Fields(unlessNull(n), serverShape)
	server := Server{PublicURL: strings.TrimRight(l.optionalText(f["public_url"], "public_url"), "/")}
	server.RedisURLEnv = l.name(unlessNull(f["redis_url_env"]), "redis_url_env", variableNames)
	if server.PublicURL != "" && webURL(server.PublicURL) == nil {
		l.Fail(f["public_url"].At, "public_url must be an http or https URL with no login, query or fragment")
	}
	for _, item := range l.Items(unlessNull(f["allowed_origins"]), "allowed_origins") {
		if text := l.text(item, "an origin"); text != "" {
			server.AllowedOrigins = append(server.AllowedOrigins, l.origin(item.At, text))
		}
	}
	for _, item := range l.Items(unlessNull(f["trusted_proxies"]), "trusted_proxies") {
		if text := l.text(item, "a trusted proxy"); text != "" {
			server.TrustedProxies = append(server.TrustedProxies, l.addressRange(item.At, text))
		}
	}
	return server
}

func webURL(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		u.User != nil || strings.ContainsAny(text, "?#*") {
		return nil
	}
	return u
}

// origin spells an origin as browsers send it.
func (l *loader) origin(at yamldoc.Position, text string) string {
	u := webURL(strings.ToLower(text))
	if u == nil || u.Path != "" && u.Path != "/" {
		l.Fail(at, "an origin is a scheme and a host, such as https://app.example.com, with no path or wildcard")
		return ""
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, defaultPort)
}

func (l *loader) addressRange(at yamldoc.Position, text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		address = address.Unmap()
		return netip.PrefixFrom(address, address.BitLen()).String()
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		l.Fail(at, "a trusted proxy is an IP address or a range, such as 10.0.0.0/8")
	}
	return prefix.Masked().String()
}
