package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

// watchedQuery is PromQL, and the text beside it that can name its labels.
type watchedQuery struct{ name, expr, text string }

func alertQueries(t *testing.T) (queries []watchedQuery) {
	type rule struct {
		Alert, Expr string
		Annotations map[string]string
	}
	for _, group := range decodeYAML[struct{ Groups []struct{ Rules []rule } }](t,
		harness.ProjectText("deploy/prometheus/alerts.yml")).Groups {
		for _, rule := range group.Rules {
			queries = append(queries, watchedQuery{rule.Alert, rule.Expr, fmt.Sprint(rule.Annotations)})
		}
	}
	if len(queries) == 0 {
		t.Fatal("there are no alerts")
	}
	return queries
}

func dashboardQueries(t *testing.T) (queries []watchedQuery) {
	var dashboard struct {
		Templating struct {
			List []struct{ Name, Query string }
		}
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	err := json.Unmarshal([]byte(harness.ProjectText("deploy/grafana/dashboard.json")), &dashboard)
	if err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	intervals := strings.NewReplacer("$__rate_interval", "1m", "$__range", "1h")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, watchedQuery{panel.Title, intervals.Replace(target.Expr), target.LegendFormat})
		}
	}
	for _, variable := range dashboard.Templating.List {
		if match := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(variable.Query); match != nil {
			queries = append(queries, watchedQuery{variable.Name, match[1], "{{" + match[2] + "}}"})
		}
	}
	return queries
}

func TestAlertsAndDashboardPassPromtool(t *testing.T) {
	t.Parallel()
	mustRunInstalled(t, "promtool", "check", "config", harness.ProjectPath("deploy/prometheus/prometheus.yml"))
	mustRunInstalled(t, "promtool", "test", "rules", harness.ProjectPath("deploy/prometheus/alerts_test.yml"))
	for _, alert := range alertQueries(t) {
		if !strings.Contains(harness.ProjectText("deploy/prometheus/alerts_test.yml"), `"`+alert.name+`"`) {
			t.Errorf("no case makes %s fire", alert.name)
		}
	}
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, query := range dashboardQueries(t) {
		rules += fmt.Sprintf("  - {record: query_%d, expr: %q}\n", i, query.expr)
	}
	mustRunInstalled(t, "promtool", "check", "rules", harness.WriteFile(t, "dashboard.yml", rules))
}

var (
	scrapedSample = regexp.MustCompile(`(?m)^(\w+)(\{.*\})? `)
	labelMatcher  = regexp.MustCompile(`(\w+)(?:=~|!~|!=|=)"([^"]*)"`)
	labelGrouping = regexp.MustCompile(`\b(?:by|on|without|ignoring) \(([^)]*)\)`)
	labelInText   = regexp.MustCompile(`\{\{ *(?:\$labels\.)?(\w+) *\}\}`)
	// Without these, the only names left in a query are its metrics.
	notAMetric = regexp.MustCompile(labelGrouping.String() +
		`|\{[^}]*\}|\[[^]]*\]|\w+ *\(|\b(?:sum|min|max|avg|count|and|or|unless|offset \w+)\b`)
	metricWord = regexp.MustCompile(`[a-z_]\w*`)
)

func TestAlertsAndDashboardReadOnlyWhatIsServed(t *testing.T) {
	t.Parallel()
	_, reader := harness.PostgresDatabase(t, ordersScript)
	config := harness.WriteFile(t, "config.yaml", `
connection: {kind: postgres, dsn_env: DSN}
datasets: [{name: orders, table: orders, columns: [id]}]
roles: [{name: analyst, datasets: "*"}]
server: {redis_url_env: REDIS}
keys:`+harness.KeyEntry("once", "analyst", "expires: 2999-01-01, limits: {requests_per_minute: 1}"))
	s := harness.Start(t, harness.Command(t, []string{"DSN=" + reader, "REDIS=" + testenv.Redis(t).URL},
		"--config", config, "--transport", "http", "--port", "0", "--metrics-port", "0"))
	// A metric with labels appears with its first event.
	harness.Eventually(t, "a throttled call", func() bool {
		status, _ := s.Request(t, http.MethodPost, "/mcp", "once", harness.RunSQLMessage("SELECT id FROM orders"))
		return status == http.StatusTooManyRequests
	})

	// Prometheus itself adds the metric `up`, and labels of its targets to every metric.
	targetLabels := []string{"job", "instance", "cluster", "namespace", "service", "env", "environment"}
	served := map[string][]string{"up": nil}
	for _, sample := range scrapedSample.FindAllStringSubmatch(scrapeMetricsPort(t, s), -1) {
		served[sample[1]] = nil
		for _, label := range labelMatcher.FindAllStringSubmatch(sample[2], -1) {
			served[sample[1]] = append(served[sample[1]], label[1])
		}
	}

	codes := harness.ProjectText("docs/reference/tools.md")
	for _, query := range append(alertQueries(t), dashboardQueries(t)...) {
		var labels []string
		for _, match := range labelMatcher.FindAllStringSubmatch(query.expr, -1) {
			labels = append(labels, match[1])
			for value := range strings.SplitSeq(match[2], "|") {
				if match[1] == "code" && value != "ok" && !strings.Contains(codes, "| `"+value+"` |") {
					t.Errorf("%s: there is no code %q", query.name, value)
				}
			}
		}
		for _, match := range append(labelGrouping.FindAllStringSubmatch(query.expr, -1), labelInText.FindAllStringSubmatch(query.text, -1)...) {
			labels = append(labels, strings.Split(match[1], ", ")...)
		}
		metrics := metricWord.FindAllString(notAMetric.ReplaceAllString(query.expr, " "), -1)
		if len(metrics) == 0 {
			t.Errorf("%s: found no metric in %s", query.name, query.expr)
		}
		for _, metric := range metrics {
			has, ok := served[metric]
			if !ok {
				t.Errorf("%s: there is no metric %s", query.name, metric)
			}
			for _, label := range labels {
				if ok && !slices.Contains(has, label) && !slices.Contains(targetLabels, label) {
					t.Errorf("%s: %s has no label %s", query.name, metric, label)
				}
			}
		}
	}
}
