package integration

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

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
	var project struct{ Services map[string]composeService }
	text := mustRunInstalled(t, "docker-compose", "--file", inProject("docker-compose.yml"), "config", "--format", "json")
	if err := json.Unmarshal([]byte(text), &project); err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	for name, service := range project.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published past loopback, with public secrets", name)
			}
		}
		if stage := service.Build.Target; stage != "" && !strings.Contains(projectText("Dockerfile"), " AS "+stage+"\n") {
			t.Errorf("the Dockerfile has no stage %s", stage)
		}
	}
	gateway, database := project.Services["gateway"], project.Services["postgres"]

	// A server of its own, since the login's name is fixed.
	db := testenv.Postgres(t)
	admin := db.DSN("postgres", "postgres")
	db.Exec(t, admin, "CREATE DATABASE "+database.Environment["POSTGRES_DB"])
	address := must(url.Parse(admin))
	load := exec.Command(inProject("deploy/compose/load-demo.sh"))
	load.Env = []string{"PATH=" + binDir + ":" + os.Getenv("PATH"), "PGHOST=" + address.Hostname(), "PGPORT=" + address.Port()}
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
	variables := replaceEach(t, strings.Join(env, "\n"), password+"@postgres:5432", "@"+address.Host, "redis://redis:6379", testenv.Redis(t).URL)
	flags := replaceEach(t, strings.Join(gateway.Command, "\n"), gateway.Volumes[0].Target, gateway.Volumes[0].Source,
		"--host=0.0.0.0", "--host=127.0.0.1", "--port=8000", "--port=0", "--metrics-port=9090", "--metrics-port=0")
	s := start(t, command(t, "warehouse-mcp", strings.Split(variables, "\n"), strings.Split(flags, "\n")...))

	s.connect(t, gateway.Environment["WAREHOUSE_MCP_KEY_ENWIKI_PARTNER"]).wantRows(t, "SELECT DISTINCT wiki FROM edits", `[["enwiki"]]`)
	eventually(t, "Redis to be up", func() bool { return strings.Contains(scrapeMetricsPort(t, s), "\nwarehouse_mcp_redis_up 1\n") })
	if !strings.Contains(projectText("deploy/prometheus/prometheus.yml"), `"gateway:9090"`) {
		t.Error("Prometheus does not scrape the gateway's metrics port")
	}
}
