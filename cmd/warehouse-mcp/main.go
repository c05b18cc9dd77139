// Command warehouse-mcp is a governed MCP gateway to a data warehouse.
package main

import (
	"os"

	"warehouse-mcp/pkg/cli"
)

func main() { os.Exit(cli.Main()) }
