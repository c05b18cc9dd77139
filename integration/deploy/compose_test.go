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

// readCompose merges the files as Compose does, and checks what holds of every service.
func readCompose(t *testing.T, files ...string) map[string]composeService {
	var flags []string
	for _, file := range files {
		flags = append(flags, "--file", harness.ProjectPath(file))
	}
	var project struct{ Services map[string]composeService }
	text := mustRunInstalled(t, "docker-compose", append(flags, "config", "--format", "json")...)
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
	return project.Services
}

// runLoadScript runs a script of deploy/compose with its service's variables.
func runLoadScript(t *testing.T, script string, database composeService, env ...string) {
	for _, file := range []string{"Dockerfile", ".dockerignore"} {
		if !strings.Contains(harness.ProjectText(file), script) {
			t.Errorf("%s does not name %s", file, script)
		}
	}
	load := exec.Command(harness.ProjectPath(script))
	load.Env = append([]string{harness.SearchPath(t, map[string]string{"load-demo": harness.DemoLoader(t)})}, env...)
	for name, value := range database.Environment {
		load.Env = append(load.Env, name+"="+value)
	}
	if printed, err := load.CombinedOutput(); err != nil || len(printed) > 0 {
		t.Fatalf("loading the demo: %v\n%s", err, printed)
	}
}

// TestComposeDemo needs no Docker engine: it runs the file's commands on loopback.
func TestComposeDemo(t *testing.T) {
	t.Parallel()
	services := readCompose(t, "docker-compose.yml")
	database := services["postgres"]

	// A server of its own, since the login's name is fixed.
	db := testenv.Postgres(t)
	admin := db.DSN("postgres", "postgres")
	db.Exec(t, admin, "CREATE DATABASE "+database.Environment["POSTGRES_DB"])
	address := harness.Must(url.Parse(admin))
	runLoadScript(t, "deploy/compose/load-demo.sh", database, "PGHOST="+address.Hostname(), "PGPORT="+address.Port())

	// This Postgres trusts every login, so the password is compared here.
	password := ":" + database.Environment["WAREHOUSE_MCP_READER_PASSWORD"]
	wantComposeGatewayToServe(t, services["gateway"], password+"@postgres:5432", "@"+address.Host)
}

func TestComposeDemoOnMariaDB(t *testing.T) {
	t.Parallel()
	services := readCompose(t, "docker-compose.yml", "deploy/compose/mariadb.yml")
	if _, found := services["postgres"]; found {
		t.Error("Postgres is started too")
	}
	database := services["mariadb"]

	// A server of its own, since root gets the image's password.
	db := testenv.StartMySQL(t, testenv.MariaDB)
	admin := db.DSN("root", "mysql")
	var socket string
	harness.NoError(t, db.Open(t, admin).QueryRow("SELECT @@socket").Scan(&socket))
	db.Exec(t, admin, "CREATE DATABASE "+database.Environment["MARIADB_DATABASE"]+
		"; ALTER USER root@localhost IDENTIFIED BY '"+database.Environment["MARIADB_ROOT_PASSWORD"]+"'")
	runLoadScript(t, "deploy/compose/load-demo-mariadb.sh", database, "MYSQL_UNIX_PORT="+socket)
	wantComposeGatewayToServe(t, services["gateway"], "@mariadb:3306", "@"+harness.Must(url.Parse(admin)).Host)
}

// wantComposeGatewayToServe runs the service with its database's address replaced.
func wantComposeGatewayToServe(t *testing.T, gateway composeService, address, onLoopback string) {
	var env []string
	for name, value := range gateway.Environment {
		env = append(env, name+"="+value)
	}
	variables := harness.ReplaceEach(t, strings.Join(env, "\n"), address, onLoopback, "redis://redis:6379", testenv.Redis(t).URL)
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
