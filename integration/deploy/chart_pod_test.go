package deploy

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

type deploymentSpec struct {
	Template struct {
		Metadata struct{ Labels map[string]string }
		Spec     struct {
			Containers []podContainer
			Volumes    []podVolume
		}
	}
}

type podContainer struct {
	Args []string
	Env  []struct {
		Name, Value string
		ValueFrom   struct {
			SecretKeyRef struct{ Name, Key string } `yaml:"secretKeyRef"`
		} `yaml:"valueFrom"`
	}
	Ports []struct {
		Name          string
		ContainerPort int `yaml:"containerPort"`
	}
	ReadinessProbe struct {
		HTTPGet struct{ Path string } `yaml:"httpGet"`
	} `yaml:"readinessProbe"`
	VolumeMounts []struct {
		Name      string
		MountPath string `yaml:"mountPath"`
		SubPath   string `yaml:"subPath"`
	} `yaml:"volumeMounts"`
}

type podVolume struct {
	Name      string
	Projected struct {
		Sources []struct {
			ConfigMap struct{ Name string } `yaml:"configMap"`
			Secret    struct {
				Name  string
				Items []struct{ Key, Path string }
			}
		}
	}
}

// clusterState is what an example expects of its cluster.
type clusterState struct {
	// secrets holds contents by "NAME/KEY".
	secrets map[string]string
	// dataFile is the file on the data volume, under the name dataName.
	dataFile, dataName string
	// edits are pairs of old and new text, which bring the config's hosts to loopback.
	edits []string
	// key is the credential with which sql gives rows.
	key, sql, rows string
}

const ordersScript = `CREATE TABLE orders (id integer, tenant_id integer, amount integer, email text);
	INSERT INTO orders VALUES (1, 42, 10, 'ada@example.com'), (2, 7, 20, 'bo@example.com')`

func clusterStateFor(t *testing.T, example string) clusterState {
	s := clusterState{
		secrets: map[string]string{"warehouse-mcp/salt": harness.Salt + "\n",
			"warehouse-mcp-keys/keys.yaml": harness.KeyEntry("staff", "analyst", "")},
		key:  "staff",
		sql:  "SELECT email FROM orders WHERE id = 1",
		rows: `[["` + harness.Pseudonym("analyst", "ada@example.com") + `"]]`,
	}
	switch example {
	case "demo":
		s.secrets["warehouse-mcp/analyst-key"] = s.key
		s.sql, s.rows = "SELECT DISTINCT wiki FROM edits WHERE wiki = 'enwiki'", `[["enwiki"]]`
	case "postgres":
		_, s.secrets["warehouse-mcp/postgres-dsn"] = harness.PostgresDatabase(t, ordersScript)
		s.secrets["warehouse-mcp/redis-url"] = testenv.Redis(t).URL
		s.secrets["warehouse-mcp/audit-key"], s.secrets["warehouse-mcp/otlp-headers"] = "an audit key of the test's own\n", "x-team=data\n"
	case "mysql":
		s.secrets["warehouse-mcp/mysql-dsn"] = harness.MariaDB.Load(t, ordersScript).DSN()
	case "duckdb":
		s.dataFile, s.dataName = harness.DuckDBFile(t, ordersScript), "warehouse.duckdb"
	case "sqlite":
		s.dataFile, s.dataName = harness.SQLiteFile(t, ordersScript), "shop.db"
	case "bigquery":
		standIn := testenv.BigQuery(t)
		standIn.Exec(t, strings.NewReplacer("integer", "INT64", "text", "STRING").Replace(ordersScript))
		s.secrets["warehouse-mcp/redis-url"] = testenv.Redis(t).URL
		s.edits = []string{
			"project: example-project", fmt.Sprintf("project: %s, endpoint: %q", testenv.BigQueryProject, standIn.URL),
			"table: sales.", "table: " + testenv.BigQueryDataset + ".",
		}
	case "oauth":
		_, s.secrets["warehouse-mcp/postgres-dsn"] = harness.PostgresDatabase(t, ordersScript)
		issuer := testenv.Issuer(t, testenv.Claims{"sub": "ada", "groups": []string{"data-team"}})
		s.key = issuer.Token(testenv.Claims{"aud": "https://warehouse.example.com/mcp"})
		s.edits = []string{"https://login.example.com", issuer.URL}
	default:
		t.Fatal("say here what this example needs")
	}
	return s
}

// startPod does a kubelet's work, with a folder for the container's root and
// with free ports of loopback for its own.
func startPod(t *testing.T, objects manifests, around clusterState) *harness.Gateway {
	t.Helper()
	pod := specOf[deploymentSpec](t, objects, "deployment").Template.Spec
	container, root := pod.Containers[0], t.TempDir()
	secret := func(name, key string) string {
		content, ok := around.secrets[name+"/"+key]
		if !ok {
			t.Fatalf("the pod needs the key %s of the Secret %s", key, name)
		}
		return content
	}

	for _, mount := range container.VolumeMounts {
		if mount.SubPath != "" {
			t.Errorf("%s is mounted by subPath, so it would never change", mount.Name)
		}
		files := map[string]string{}
		if mount.MountPath == "/data" {
			files[around.dataName] = harness.ReadFile(around.dataFile)
		}
		volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v podVolume) bool { return v.Name == mount.Name })]
		for _, source := range volume.Projected.Sources {
			if configMap := objects["configmap"]; source.ConfigMap.Name == configMap.Metadata.Name {
				for name, text := range configMap.Data {
					files[name] = strings.ReplaceAll(harness.ReplaceEach(t, text, around.edits...), " /data/", " "+root+"/data/")
				}
			}
			for _, item := range source.Secret.Items {
				files[item.Path] = secret(source.Secret.Name, item.Key)
			}
		}
		if err := os.MkdirAll(root+mount.MountPath, 0o700); err != nil {
			t.Fatal(err)
		}
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(root, mount.MountPath, name), []byte(content), 0o400); err != nil {
				t.Fatal(err)
			}
		}
	}

	env := []string{"TMPDIR=" + root + "/tmp"}
	for _, variable := range container.Env {
		if from := variable.ValueFrom.SecretKeyRef; from.Name != "" {
			variable.Value = secret(from.Name, from.Key)
		}
		if variable.Name == "OTEL_EXPORTER_OTLP_ENDPOINT" && !strings.HasPrefix(variable.Value, "http://127.0.0.1:") {
			t.Fatal("this pod would send its spans past loopback")
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	ports := map[string]int{}
	for _, port := range container.Ports {
		ports[port.Name] = port.ContainerPort
	}
	flags := harness.ReplaceEach(t, strings.Join(container.Args, "\n"), "--config=", "--config="+root, "--host=0.0.0.0", "--host=127.0.0.1",
		fmt.Sprint("--port=", ports["http"]), "--port=0", fmt.Sprint("--metrics-port=", ports["metrics"]), "--metrics-port=0")
	s := harness.Start(t, harness.Command(t, env, strings.Split(flags, "\n")...))
	t.Cleanup(func() { t.Logf("the gateway's log:\n%s", &s.Output) })
	if status, body := s.Request(t, http.MethodGet, container.ReadinessProbe.HTTPGet.Path, "", ""); status != http.StatusOK {
		t.Fatalf("the readiness probe got %d %s", status, body)
	}
	return s
}

// scrapeMetricsPort reads /metrics with no key.
func scrapeMetricsPort(t *testing.T, s *harness.Gateway) string {
	t.Helper()
	port := &harness.Gateway{URL: s.Await(t, regexp.MustCompile(`msg="serving metrics" url=(\S+)/metrics`))[1]}
	_, text := port.Request(t, http.MethodGet, "/metrics", "", "")
	return text
}

func TestChartExamplesServe(t *testing.T) {
	t.Parallel()
	forEachChartExample(t, func(t *testing.T, name string) {
		objects := renderChart(t, name, "--set", "shutdownDelaySeconds=0,tracing.endpoint=")
		config := objects["configmap"].Data["config.yaml"]
		around := clusterStateFor(t, name)
		if (strings.Contains(config, "bigquery") || strings.Contains(config, "issuer")) && around.edits == nil {
			t.Fatal("this example would reach past loopback")
		}
		s := startPod(t, objects, around)
		s.Connect(t, around.key).WantRows(t, around.sql, around.rows)
		if text := scrapeMetricsPort(t, s); !strings.Contains(text, `warehouse_mcp_calls_total{code="ok"`) {
			t.Errorf("the metrics port shows no call:\n%s", text)
		}
	})
}

func TestChartSealsTheLogAndSendsTraces(t *testing.T) {
	t.Parallel()
	var exported atomic.Bool
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		exported.Store(r.URL.Path == "/v1/traces" && r.Header.Get("X-Team") == "data")
	}))
	t.Cleanup(collector.Close)
	// An upgrade with --reuse-values has no default for what is null here.
	objects := renderChart(t, "postgres", "--set", "shutdownDelaySeconds=0,tracing.endpoint="+collector.URL,
		"--set", "auditKeySecret.key=null,tracing.protocol=null,tracing.headersSecret.key=null")
	around := clusterStateFor(t, "postgres")
	s := startPod(t, objects, around)
	s.Connect(t, around.key).WantRows(t, around.sql, around.rows)
	harness.Eventually(t, "spans with the Secret's header", exported.Load)
	s.Stop(t)
	key := "WAREHOUSE_MCP_AUDIT_KEY=" + around.secrets["warehouse-mcp/audit-key"]
	harness.Run(t, []string{key}, s.Output.String(), "audit", "verify", "--strict", "-").Want(t, 0)
}
