package deploy

import (
	"encoding/json"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

type composeService struct {
	Build       struct{ Target string }
	Command     []string
	Environment map[string]string
	Volumes     []struct{ Source, Target string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
}

// TestComposeDemo needs no Docker engine: it runs the file's commands on loopback.
func TestComposeDemo(t *testing.T) {
	t.Parallel()
	var project struct{ Services map[string]composeService }
	text := mustRunInstalled(t, "docker-compose", "--file", harness.ProjectPath("docker-compose.yml"), "config", "--format", "json")
	if err := json.Unmarshal([]byte(text), &project); err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	for name, service := range project.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published past loopback, with public secrets", name)
			}
		}
		if stage := service.Build.Target; stage != "" && !strings.Contains(harness.ProjectText("Dockerfile"), " AS "+stage+"\n") {
			t.Errorf("the Dockerfile has no stage %s", stage)
		}
	}
	gateway, database := project.Services["gateway"], project.Services["postgres"]

	// A server of its own, since the login's name is fixed.
	db := testenv.Postgres(t)
	admin := db.DSN("postgres", "postgres")
	db.Exec(t, admin, "CREATE DATABASE "+database.Environment["POSTGRES_DB"])
	address := harness.Must(url.Parse(admin))
	load := exec.Command(harness.ProjectPath("deploy/compose/load-demo.sh"))
	path := harness.SearchPath(t, map[string]string{"load-demo": harness.DemoLoader(t), "warehouse-mcp": harness.Binary(t)})
	load.Env = []string{path, "PGHOST=" + address.Hostname(), "PGPORT=" + address.Port()}
	for name, value := range database.Environment {
		load.Env = append(load.Env, name+"="+value)
	}
	if printed, err := load.CombinedOutput(); err != nil || len(printed) > 0 {
		t.Fatalf("loading the demo: %v\n%s", err, printed)
	}

	var env []string
	for name, value := range gateway.Environment {
		env = append(env, name+"="+value)
	}
	// This Postgres trusts every login, so the password is compared here.
	password := ":" + database.Environment["WAREHOUSE_MCP_READER_PASSWORD"]
	variables := harness.ReplaceEach(t, strings.Join(env, "\n"), password+"@postgres:5432", "@"+address.Host, "redis://redis:6379",
		testenv.Redis(t).URL)
	flags := harness.ReplaceEach(t, strings.Join(gateway.Command, "\n"), gateway.Volumes[0].Target, gateway.Volumes[0].Source,
		"--host=0.0.0.0", "--host=127.0.0.1", "--port=8000", "--port=0", "--metrics-port=9090", "--metrics-port=0")
	s := harness.Start(t, harness.Command(t, strings.Split(variables, "\n"), strings.Split(flags, "\n")...))

	s.Connect(t, gateway.Environment["WAREHOUSE_MCP_KEY_ENWIKI_PARTNER"]).WantRows(t, "SELECT DISTINCT wiki FROM edits", `[["enwiki"]]`)
	harness.Eventually(t, "Redis to be up", func() bool { return strings.Contains(scrapeMetricsPort(t, s), "\nwarehouse_mcp_redis_up 1\n") })
	if !strings.Contains(scrapeMetricsPort(t, s), `keyed="true"`) {
		t.Error("the audit log is sealed without a key")
	}
	if !strings.Contains(harness.ProjectText("deploy/prometheus/prometheus.yml"), `"gateway:9090"`) {
		t.Error("Prometheus does not scrape the gateway's metrics port")
	}
}
