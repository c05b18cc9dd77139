// Package twin holds the test of the two main promises, and no other code.
//
// It draws a policy and two databases that differ only in what the policy
// hides: rows, columns, the values behind masks and the people behind a summary.
// It asks both the same questions, through every tool. The replies must be equal, errors and pictures included,
// and equal to the engine's own answer on a third database that holds only the
// role's view. Between questions the tables are retyped, and replaced by views,
// under the running gateways. Shapes of query come again, with other literals and keys, to meet a warm cache.
//
// The role's view is worked out in Go, with none of the gateway's code. A twin is
// made by changing a table at random, and keeping each change that leaves that view alone.
//
// The same calls test the audit log's lists of columns: new values in all other columns must leave
// the reply alone, and the engine must miss each listed column once that is renamed.
package twin
