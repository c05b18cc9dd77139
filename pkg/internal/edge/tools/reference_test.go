package tools

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
)

var update = flag.Bool("update", false, "rewrite api/tools.json and the error codes in docs/reference/tools.md")

const docsPath = "../../../../docs/reference/tools.md"

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	must(t, err)
	if string(got) != want {
		t.Errorf("%s is out of date: run go test ./pkg/internal/edge/tools -update", path)
	}
}

// served returns each toolset's tools as a client gets them.
func served(t *testing.T) map[config.Toolset][]map[string]any {
	t.Helper()
	all := map[config.Toolset][]map[string]any{}
	for _, set := range []config.Toolset{config.ToolsetWarehouse, config.ToolsetTables} {
		s, _ := newServer(set)
		var reply struct {
			Result struct{ Tools []map[string]any }
		}
		must(t, json.Unmarshal(post(as(analyst, s), `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Body.Bytes(), &reply))
		if len(reply.Result.Tools) != len(s.tools) {
			t.Fatalf("%s: got %v", set, reply)
		}
		all[set] = reply.Result.Tools
	}
	return all
}

func TestPublishedSchemas(t *testing.T) {
	var file strings.Builder
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	must(t, encoder.Encode(served(t)))
	expectFile(t, "../../../../api/tools.json", file.String())
}

func TestToolsSuitStrictClients(t *testing.T) {
	for _, tools := range served(t) {
		for _, tool := range tools {
			hints := tool["annotations"].(map[string]any)
			if hints["readOnlyHint"] != true || hints["idempotentHint"] != true || hints["destructiveHint"] != false {
				t.Errorf("%s: got %v", tool["name"], hints)
			}
			expectStrict(t, tool["inputSchema"].(map[string]any))
		}
	}
}

func expectStrict(t *testing.T, node map[string]any) {
	t.Helper()
	kind, single := node["type"].(string)
	items, hasItems := node["items"].(map[string]any)
	properties, hasProperties := node["properties"].(map[string]any)
	if !single || hasItems != (kind == "array") || hasProperties != (kind == "object") || node["$ref"] != nil || node["anyOf"] != nil {
		t.Errorf("not strict: %v", node)
	}
	if hasItems {
		expectStrict(t, items)
	}
	for _, property := range properties {
		expectStrict(t, property.(map[string]any))
	}
}

func TestDocs(t *testing.T) {
	content, err := os.ReadFile(docsPath)
	must(t, err)
	docs := string(content)
	for set := range served(t) {
		for _, tool := range newToolset(&config.Config{Toolset: set}).tools {
			row := regexp.MustCompile("(?m)^\\| `" + tool.name + "` .*").FindString(docs)
			for _, name := range names(tool.parameters) {
				if !strings.Contains(row, "`"+name+"`") {
					t.Errorf("the row of %s lacks %s", tool.name, name)
				}
			}
		}
	}

	const heading = "| Code | Audited as | Meaning |\n|---|---|---|\n"
	codes := heading
	for _, meaning := range fault.Codes {
		decision := map[bool]string{true: "denied", false: "error"}[meaning.Denied]
		codes += fmt.Sprintf("| `%s` | %s | %s |\n", meaning.Code, decision, meaning.Text)
	}
	current := regexp.MustCompile(regexp.QuoteMeta(heading) + `(\|.*\n)*`).FindString(docs)
	if current == "" {
		t.Fatal("the docs have no table of codes")
	}
	expectFile(t, docsPath, strings.Replace(docs, current, codes, 1))
}
