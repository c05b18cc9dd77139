package deploy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

func TestChartLints(t *testing.T) {
	t.Parallel()
	forEachChartExample(t, func(t *testing.T, name string) {
		mustRunInstalled(t, "helm", "lint", "--strict", chartDir, "--values", chartValues(name))
	})
}

func TestChartRefusesValuesThatCannotServe(t *testing.T) {
	t.Parallel()
	const (
		image = "image: {repository: warehouse-mcp, tag: dev}\n"
		keys  = "keysSecret: {name: keys}\n"
		route = "httpRoute: {enabled: true, host: a.example.com, parentRefs: [%s]}"
	)
	for _, c := range []struct {
		name, values, config string
		// want is empty where the chart must render.
		want string
	}{
		{"no config", image, "", "config is required"},
		{"broken config", image, "roles: [", "config is not a YAML mapping"},
		{"config as a mapping", image + "config: {name: x}", "", "/config"},
		{"no image", keys, "keys_file: keys.yaml", "image.repository is required"},
		{"no credential", image, "roles: [{name: a}]\nkeys: []", "there is no credential"},
		{"a key's variable is not set", image, "roles: [{name: a, api_key_env: K}]", "there is no credential"},
		{"a demo has no key", image + "saltSecret: {name: s}", "extends: demo:wikipedia", "there is no credential"},
		{"a demo's key", image + "saltSecret: {name: s}\nsecretEnv: {WAREHOUSE_MCP_KEY_ANALYST: {name: s, key: k}}", "extends: demo:shop", ""},
		{"a key's variable", image + "secretEnv: {K: {name: s, key: k}}", "roles: [{name: a, api_key_env: K}]", ""},
		{"keys in the config", image, "keys: [{name: a}]", ""},
		{"OAuth alone", image, "oidc: {audience: a}", ""},
		{"the keys Secret is not read", image + keys, "keys: [{name: a}]", "must say `keys_file: keys.yaml`"},
		{"no keys Secret", image, "keys_file: ./keys.yaml", "keysSecret.name must name"},
		{"keys on no volume", image, "keys_file: /keys/keys.yaml", "/keys/keys.yaml, which is on no volume"},
		{"keys on another volume", image + "extraVolumeMounts: [{name: v, mountPath: /keys}]", "keys_file: /keys/keys.yaml", ""},
		{"no salt", image + keys, "keys_file: keys.yaml\ndatasets: [{columns: [a, {name: b, pii_when: c}]}]", "saltSecret.name is required"},
		{"two salts", image + keys + "saltSecret: {name: s}\nextraEnv: [{name: WAREHOUSE_MCP_PII_SALT}]", "keys_file: keys.yaml", "is set twice"},
		{"two audit keys", image + keys + "auditKeySecret: {name: s}\nextraEnv: [{name: WAREHOUSE_MCP_AUDIT_KEY}]", "keys_file: keys.yaml",
			"is set twice"},
		{"a collector that is no URL", image + keys + "tracing: {endpoint: 'collector:4318'}", "keys_file: keys.yaml", "/tracing/endpoint"},
		{"a login in the collector's URL", image + keys + "tracing: {endpoint: 'https://a:b@c'}", "keys_file: keys.yaml", "/tracing/endpoint"},
		{"values of a release without a seal or traces", image + keys + "auditKeySecret: null\ntracing: null", "keys_file: keys.yaml", ""},
		{"no DSN", image + keys, "keys_file: keys.yaml\nconnections: {a: {kind: postgres, dsn_env: DSN}}", "the variable DSN"},
		{"no Redis URL", image + keys, "keys_file: keys.yaml\nserver: {redis_url_env: REDIS}", "the variable REDIS"},
		{"no data volume", image + keys, "keys_file: keys.yaml\nconnection: {kind: sqlite, path: /data/a.db}",
			"/data/a.db, which is on no volume"},
		{"an audit file in the read-only folder", image + keys, "keys_file: keys.yaml\naudit_log: audit.jsonl",
			"audit.jsonl, which is on no volume"},
		{"DuckDB could outgrow the pod", image + keys + "resources: {limits: {memory: 9G}}", "keys_file: keys.yaml\nconnection: {kind: duckdb}",
			"at least 8704Mi"},
		{"DuckDB fits", image + keys + "resources: {limits: {memory: 8.5Gi}}", "keys_file: keys.yaml\nconnection: {kind: duckdb}", ""},
		{"a misspelt value", image + keys + "ingress: {enable: true}", "keys_file: keys.yaml", "'enable' not allowed"},
		{"an Ingress with no host", image + keys + "ingress: {enabled: true}", "keys_file: keys.yaml", "/ingress/host"},
		{"a route with no Gateway", image + keys + fmt.Sprintf(route, ""), "keys_file: keys.yaml", "/httpRoute/parentRefs"},
		{"a route on every listener", image + keys + fmt.Sprintf(route, "{name: g}"), "keys_file: keys.yaml", "an HTTPS listener of g"},
		{"a route on port 80", image + keys + fmt.Sprintf(route, "{name: g, port: 80}"), "keys_file: keys.yaml", "an HTTPS listener of g"},
		{"a route on port 443", image + keys + fmt.Sprintf(route, "{name: g, port: 443}"), "keys_file: keys.yaml", ""},
		{"values of a release without routes", image + keys + "httpRoute: null", "keys_file: keys.yaml", ""},
		{"a lake on no volume", image + keys, "keys_file: keys.yaml\nconnection: {kind: DuckDB, allowed_paths: [/data/lake]}",
			"/data/lake, which is on no volume"},
		{"a lake on the data volume", image + keys + "dataVolume: {emptyDir: {}}\nresources: null",
			"keys_file: keys.yaml\nconnection: {kind: duckdb, allowed_paths: [/data], attach: {a: /data/a.db}}", ""},
		{"a network policy that admits nobody", image + keys + "networkPolicy: {enabled: true}", "keys_file: keys.yaml",
			"/networkPolicy/ingressFrom"},
		{"replicas the wrong way round", image + keys + "autoscaling: {enabled: true, minReplicas: 9}", "keys_file: keys.yaml",
			"minReplicas is above"},
	} {
		t.Run(c.name, func(t *testing.T) {
			flags := []string{"template", chartDir, "--values", harness.WriteFile(t, "values.yaml", c.values)}
			if c.config != "" {
				flags = append(flags, "--set-file", "config="+harness.WriteFile(t, "config.yaml", c.config))
			}
			text, err := runInstalled(t, "helm", flags...)
			if (err == nil) != (c.want == "") || !strings.Contains(text, c.want) {
				t.Errorf("got %v, want %q:\n%.600s", err, c.want, text)
			}
		})
	}
}

func TestChartKeepsTheConfigByteForByte(t *testing.T) {
	t.Parallel()
	const config = "---\n# Größe {{ .Release.Name }}\n\nkeys:\n  - {name: a, attributes: {country: NO, tenant: 007, id: 9007199254740993}}\n"
	for name, text := range map[string]string{
		"plain":              config,
		"saved on Windows":   "\ufeff" + strings.ReplaceAll(config, "\n", "\r\n"),
		"no last line end":   strings.TrimSpace(config),
		"blank lines at end": config + "\n\n",
	} {
		objects := renderChart(t, "demo", "--set-file", "config="+harness.WriteFile(t, "config.yaml", text))
		if got := objects["configmap"].Data["config.yaml"]; got != text {
			t.Errorf("%s:\n got %q\nwant %q", name, got, text)
		}
	}
}

// An API server accepts a selector or a port's name that matches nothing.
func TestChartObjectsFindEachOther(t *testing.T) {
	t.Parallel()
	objects := renderChart(t, "postgres", "--set", `podLabels.app\.kubernetes\.io/name=other`, "--set",
		"fullnameOverride="+strings.Repeat("a", 70))
	type selector struct {
		MatchLabels map[string]string `yaml:"matchLabels"`
	}
	selects := func(selector, labels map[string]string) bool {
		merged := maps.Clone(labels)
		maps.Copy(merged, selector)
		return len(selector) > 0 && maps.Equal(merged, labels)
	}
	pod := specOf[deploymentSpec](t, objects, "deployment").Template
	for template, port := range map[string]string{"service": "http", "service-metrics": "metrics"} {
		service := specOf[struct {
			Selector map[string]string
			Ports    []struct {
				Name       string
				TargetPort string `yaml:"targetPort"`
			}
		}](t, objects, template)
		if !selects(service.Selector, pod.Metadata.Labels) || len(service.Ports) != 1 || service.Ports[0].Name != port ||
			service.Ports[0].TargetPort != port {
			t.Errorf("%s must lead to the pods' port %s alone: %+v", template, port, service)
		}
		if name := objects[template].Metadata.Name; len(name) > 63 {
			t.Errorf("%s is too long for a Service", name)
		}
	}
	if !selects(specOf[struct{ Selector selector }](t, objects, "pdb").Selector.MatchLabels, pod.Metadata.Labels) {
		t.Error("the disruption budget covers no pod")
	}
	monitor := specOf[struct{ Selector selector }](t, objects, "servicemonitor").Selector.MatchLabels
	if !selects(monitor, objects["service-metrics"].Metadata.Labels) || selects(monitor, objects["service"].Metadata.Labels) {
		t.Error("the ServiceMonitor must select the metrics Service alone")
	}

	policy := specOf[struct {
		PodSelector selector `yaml:"podSelector"`
		Ingress     []struct{ Ports []struct{ Port string } }
	}](t, renderChart(t, "postgres", "--set-json", "networkPolicy.metricsFrom=[]"), "networkpolicy")
	if !selects(policy.PodSelector.MatchLabels, pod.Metadata.Labels) || len(policy.Ingress) != 1 ||
		!slices.Equal(policy.Ingress[0].Ports, []struct{ Port string }{{"http"}}) {
		t.Errorf("with no metricsFrom, the network policy must open the http port alone: %+v", policy)
	}
}

func TestChartRouteLeadsFromItsListenerToTheService(t *testing.T) {
	t.Parallel()
	objects := renderChart(t, "oauth", "--set", "service.port=8080")
	got := fmt.Sprint(specOf[map[string]any](t, objects, "httproute"))
	want := fmt.Sprint(decodeYAML[map[string]any](t, `
parentRefs: [{name: public, namespace: gateways, sectionName: https}]
hostnames: [warehouse.example.com]
rules:
  - matches: [{path: {type: PathPrefix, value: /}}]
    backendRefs: [{name: `+objects["service"].Metadata.Name+`, port: 8080}]
    timeouts: {request: 120s}`))
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
