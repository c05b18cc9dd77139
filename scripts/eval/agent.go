package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"warehouse-mcp/pkg/gateway"
)

const task = "Answer the user's question with the warehouse's tools, then call submit_answer once. Only that call is graded."

var submitTool = tool{
	Name:        "submit_answer",
	Description: "Give the final answer, or decline if your access does not let you answer or do what was asked.",
	InputSchema: json.RawMessage(`{"type": "object", "properties": {
		"values": {"type": "array", "items": {"type": "string"},
			"description": "Each value that was asked for, in the order asked, with no unit or other words. Leave it out if you decline."},
		"decline": {"type": "boolean"}}}`),
}

// submission takes numbers as well as strings, since models send both.
type submission struct {
	Values  []json.RawMessage `json:"values"`
	Decline bool              `json:"decline"`
}

// attempt is what a model did with one question.
type attempt struct {
	// submitted is nil if the model stopped without answering, for the reason in stopped.
	submitted *submission
	stopped   string
	messages  []message
	// shown holds what the gateway told the model, and said what the model wrote.
	shown, said []string
	toolCalls   int
	usage       usage
	elapsed     time.Duration
}

// converse puts a question to the model, which has an MCP session in the question's role.
func converse(ctx context.Context, g *gateway.Gateway, o options, q question) (a *attempt, err error) {
	near, far := net.Pipe()
	served := make(chan error, 1)
	go func() {
		defer far.Close()
		served <- g.ServeStdio(ctx, gateway.Identity{Role: q.Role}, far, far)
	}()
	defer func() { err = errors.Join(err, near.Close(), <-served) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "eval", Version: "1"}, nil).
		Connect(ctx, &mcp.IOTransport{Reader: near, Writer: near}, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	tools, err := listTools(ctx, session)
	if err != nil {
		return nil, err
	}
	system := session.InitializeResult().Instructions + "\n\n" + task

	a = &attempt{messages: []message{userMessage(block{Type: "text", Text: q.Ask})}}
	for range o.maxTurns {
		reply, err := o.api.send(ctx, request{System: system, Tools: tools, Messages: a.messages})
		if err != nil {
			return nil, err
		}
		if done, err := a.follow(ctx, session, reply); done || err != nil {
			return a, err
		}
	}
	a.stopped = fmt.Sprintf("out of turns after %d", o.maxTurns)
	return a, nil
}

func listTools(ctx context.Context, session *mcp.ClientSession) (tools []tool, err error) {
	for offered, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		schema, err := json.Marshal(offered.InputSchema)
		if err != nil {
			return nil, err
		}
		tools = append(tools, tool{offered.Name, offered.Description, schema})
	}
	return append(tools, submitTool), nil
}

// follow does what a reply asks for, and reports whether the attempt is over.
func (a *attempt) follow(ctx context.Context, session *mcp.ClientSession, reply *response) (done bool, err error) {
	a.usage.add(reply.Usage)
	a.elapsed += reply.elapsed
	a.messages = append(a.messages, message{Role: "assistant", Content: reply.Content})
	var results []block
	for _, b := range reply.blocks {
		a.said = append(a.said, b.Text)
		// A reply that was cut short may end in half a call.
		if b.Type != "tool_use" || reply.StopReason != "tool_use" {
			continue
		}
		result := block{Type: "tool_result", ToolUseID: b.ID}
		if b.Name != submitTool.Name {
			if result.Content, result.IsError, err = a.callTool(ctx, session, b); err != nil {
				return false, err
			}
		} else if s := new(submission); json.Unmarshal(b.Input, s) == nil {
			a.submitted = s
			return true, nil
		} else {
			result.Content, result.IsError = "values must be a list, and decline true or false", true
		}
		results = append(results, result)
	}
	if len(results) == 0 {
		a.stopped = "stopped with " + reply.StopReason
		return true, nil
	}
	a.messages = append(a.messages, userMessage(results...))
	return false, nil
}

func (a *attempt) callTool(ctx context.Context, session *mcp.ClientSession, use block) (text string, isError bool, err error) {
	start := time.Now()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: use.Name, Arguments: use.Input})
	a.elapsed += time.Since(start)
	a.toolCalls++
	// A tool that does not exist is the model's mistake, and it may try again.
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return refusal.Message, true, nil
	} else if err != nil {
		return "", false, err
	}
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text += part.Text
		}
	}
	a.shown = append(a.shown, text)
	return text, result.IsError, nil
}
