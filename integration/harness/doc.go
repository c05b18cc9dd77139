// Package harness owns what every integration suite does with the built binary: building it, starting a gateway, calling it
// with the official MCP SDK's client or plain HTTP, running its commands, reading its audit file, and filling a database on
// each engine. Under -short, whatever needs a program or a server skips the test.
//
// It links no engine, so that a suite builds in a moment. SQL for DuckDB and SQLite goes to the sqlrunner program.
package harness
