// Package integration holds the black-box tests of the built binary. They drive
// it with the official MCP SDK's client, against real engines on loopback.
package integration
