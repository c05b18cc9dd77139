package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

// runInstalled runs a program of the machine's, which sees none of the user's
// settings, clusters or daemons.
func runInstalled(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, program), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir}
	text, err := cmd.CombinedOutput()
	return string(text), err
}

func mustRunInstalled(t *testing.T, program string, args ...string) string {
	t.Helper()
	text, err := runInstalled(t, program, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, text)
	}
	return text
}

func decodeYAML[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

var chartDir = harness.ProjectPath("helm/warehouse-mcp")

func chartValues(name string) string { return filepath.Join(chartDir, "ci", name+"-values.yaml") }

// forEachChartExample runs a test on every file in the chart's ci folder.
func forEachChartExample(t *testing.T, test func(t *testing.T, name string)) {
	files := harness.Must(os.ReadDir(filepath.Join(chartDir, "ci")))
	if len(files) == 0 {
		t.Fatal("the chart has no examples")
	}
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), "-values.yaml")
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

// manifest is one rendered object.
type manifest struct {
	text       string
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Metadata   struct {
		Name   string
		Labels map[string]string
	}
	Data map[string]string
}

// manifests holds a release's objects by their template's name.
type manifests map[string]manifest

var manifestSource = regexp.MustCompile(`^# Source: warehouse-mcp/templates/(\S+)\.yaml`)

// renderChart renders an example as the release "test".
func renderChart(t *testing.T, example string, flags ...string) manifests {
	t.Helper()
	text := mustRunInstalled(t, "helm",
		append([]string{"template", "test", chartDir, "--namespace", example, "--values", chartValues(example)}, flags...)...)
	objects := manifests{}
	for _, document := range strings.Split("\n"+text, "\n---\n")[1:] {
		object := decodeYAML[manifest](t, document)
		object.text = document
		objects[manifestSource.FindStringSubmatch(document)[1]] = object
	}
	return objects
}

// specOf decodes the spec of the object that a template rendered.
func specOf[T any](t *testing.T, objects manifests, template string) T {
	t.Helper()
	if objects[template].text == "" {
		t.Fatalf("%s.yaml rendered nothing", template)
	}
	return decodeYAML[struct{ Spec T }](t, objects[template].text).Spec
}
