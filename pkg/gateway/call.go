package gateway

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"warehouse-mcp/pkg/internal/query"
)

// localChannel stands for the key in the audit line of a call that has none.
const localChannel = "local"

// Call makes one tool call as who, under the same policy, limits and audit as a
// call over MCP. arguments and the result are JSON objects. The text of a
// refusal is "code: message".
func (g *Gateway) Call(ctx context.Context, who Identity, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	reply, err := g.Answer(ctx, who, tool, arguments)
	if err != nil {
		return nil, err
	}
	return reply.JSON()
}

// Answer is Call with the reply as a value, which the commands render.
func (g *Gateway) Answer(ctx context.Context, who Identity, tool string, arguments json.RawMessage) (query.Reply, error) {
	snap := g.acquire()
	defer g.release(snap)
	call, err := snap.localCall(who, tool)
	if err != nil {
		return nil, err
	}
	call.Client = g.tracer.ClientOf(ctx)
	return snap.tools.Call(ctx, call, tool, arguments)
}

// Query is Answer for the tool that runs SQL. connection may be empty if the role has only one.
func (g *Gateway) Query(ctx context.Context, who Identity, sql, connection string) (*query.Table, error) {
	arguments, _ := json.Marshal(struct { // strings always encode
		SQL        string `json:"sql"`
		Connection string `json:"connection,omitempty"`
	}{sql, connection})
	reply, err := g.Answer(ctx, who, g.SQLTool(), arguments)
	if err != nil {
		return nil, err
	}
	return reply.(*query.Table), nil
}

// SQLTool names the tool that runs SQL in the configuration's toolset.
func (g *Gateway) SQLTool() string { return g.current.Load().tools.SQLTool() }

// Explain returns the SQL that the warehouse would get for a query of who's,
// without running it. connection may be empty if the role has only one. The text
// holds no secret or attribute, but does hold the policy: keep it from callers.
func (g *Gateway) Explain(ctx context.Context, who Identity, sql, connection string) (string, error) {
	snap := g.acquire()
	defer g.release(snap)
	call, err := snap.localCall(who, "explain")
	if err != nil {
		return "", err
	}
	return snap.service.Explain(ctx, call, sql, connection)
}

func (snap *snapshot) localCall(who Identity, tool string) (query.Call, error) {
	caller, err := snap.caller(who, localChannel)
	return query.Call{Caller: caller, Tool: tool, RequestID: rand.Text()}, err
}
