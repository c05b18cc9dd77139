package operations

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"warehouse-mcp/integration/harness"
)

const (
	salesScript = `CREATE TABLE sales (day DATE, shop TEXT, amount DECIMAL(20, 2));
		INSERT INTO sales VALUES ('2024-01-05', '<b>', 10.5), ('2024-02-05', '<b>', 123456789012345678), ('2024-02-06', 'Köln', -3),
		('2024-03-01', 'Köln', NULL)`
	salesConfig = `
datasets:
  - {name: sales, table: sales, time_column: day, columns: [day, shop, amount], metrics: [{name: revenue, sql: sum(amount)}]}
roles: [{name: analyst, datasets: "*"}]
keys:`
)

func TestChartsOnEachEngine(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, salesScript, salesConfig+harness.KeyEntry("k", "analyst", "")).Connect(t, "k")
		for _, arguments := range []harness.Args{
			{"type": "line", "query": harness.Args{"dataset": "sales", "metrics": "revenue", "dimensions": "shop", "time_grain": "month"}},
			{"type": "bar", "sql": "SELECT day, shop, sum(amount) AS revenue FROM sales GROUP BY 1, 2"},
		} {
			result := harness.Must(c.CallTool(t.Context(), &mcp.CallToolParams{Name: "warehouse_show_chart", Arguments: arguments}))
			if result.IsError {
				t.Fatal(result.Content[0])
			}
			harness.Must(png.Decode(bytes.NewReader(result.Content[1].(*mcp.ImageContent).Data)))
			for _, want := range []string{">&lt;b&gt;<", ">Köln<", "Feb<", ">2024<", ">1e+17<", "1 NULL value"} {
				if svg := result.Meta["warehouse-mcp/svg"].(string); !strings.Contains(svg, want) {
					t.Errorf("%s is not in %s", want, svg)
				}
			}
		}
	})
}

func TestTheChartPageIsAResource(t *testing.T) {
	t.Parallel()
	config := harness.SQLite.Load(t, salesScript).ConfigFile(t, salesConfig+harness.KeyEntry("k", "analyst", ""))
	harness.OverBothTransports(t, config, nil, func(t *testing.T, as func(string) harness.Client) {
		c := as("k")
		if capabilities := c.InitializeResult().Capabilities; capabilities.Extensions["io.modelcontextprotocol/ui"] == nil {
			t.Errorf("the capabilities are %+v", capabilities)
		}
		uri := harness.Must(c.ListResources(t.Context(), nil)).Resources[0].URI
		page := harness.Must(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})).Contents[0]
		if page.URI != "ui://warehouse/chart" || page.MIMEType != "text/html;profile=mcp-app" || !strings.Contains(page.Text, "ui/initialize") {
			t.Errorf("got %+v", page)
		}
	})
}

func TestQueryWritesAChart(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	query := func(file string, flags ...string) harness.Outcome {
		return harness.Run(t, nil, "SELECT category, count(*) AS n FROM products GROUP BY 1",
			append([]string{"query", "--config", "demo:shop", "-", "--chart", filepath.Join(folder, file)}, flags...)...)
	}
	query("a.PNG").Want(t, 0, "kitchen", `"tool":"warehouse_show_chart"`)
	harness.Must(png.Decode(strings.NewReader(harness.ReadFile(filepath.Join(folder, "a.PNG")))))
	query("b.svg", "--type", "pie", "--x", "category", "--y", "n", "--title", "Range").Want(t, 0)
	if svg := harness.ReadFile(filepath.Join(folder, "b.svg")); !strings.Contains(svg, ">Range<") || !strings.Contains(svg, "%<") {
		t.Errorf("got %s", svg)
	}

	query("c.jpg").Want(t, 1, `ends in \.png or \.svg`)
	query("missing/c.png").Want(t, 1, "cannot write the chart")
	query("c.png", "--y", "category").Want(t, 1, "y must hold numbers")
	harness.Run(t, nil, "", "query", "--demo", "--type", "pie", "SELECT 1").Want(t, 1, "add --chart FILE")
	if files := harness.Must(os.ReadDir(folder)); len(files) != 2 {
		t.Errorf("a refused chart left a file: %v", files)
	}
}
