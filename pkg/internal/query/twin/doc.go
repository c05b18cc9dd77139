// Package twin holds the test of the two main promises, and no other code.
//
// It draws a policy and two databases that differ only in what the policy
// hides, and asks both the same questions. The replies must be equal, errors
// included, and equal to the engine's own answer on a third database that holds
// only the role's view. Between questions the tables are retyped, and replaced
// by views, under the running gateways.
package twin
