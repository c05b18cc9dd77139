package query

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/guard"
)

// maxTries bounds how often one call starts, while its tables keep changing.
const maxTries = 3

// Call says who is calling which tool.
type Call struct {
	Caller *auth.Caller
	// Tool comes from a fixed list, since it labels metrics.
	Tool      string
	RequestID string
	ClientIP  string
}

// toolCall is a call in progress.
type toolCall struct {
	service *Service
	caller  *auth.Caller
	access  *policy.Access
	// record becomes the audit line. Each step adds what it learns.
	record audit.Call
}

func (s *Service) newToolCall(call Call) *toolCall {
	access := s.policy.Access(call.Caller.Role)
	return &toolCall{service: s, caller: call.Caller, access: access, record: audit.Call{
		Time:         time.Now(),
		RequestID:    call.RequestID,
		Key:          call.Caller.KeyOrSubject(),
		Issuer:       call.Caller.Issuer,
		ClientIP:     call.ClientIP,
		Role:         call.Caller.Role.Name,
		PIIClearance: access.Cleared,
		ConfigSHA256: s.options.Config.SHA256,
		Tool:         call.Tool,
	}}
}

// runTool starts the tool again if a table changes under it, and turns a panic into an error.
func runTool[R any](ctx context.Context, c *toolCall, answer tool[R], execute executor) (reply R, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			// The panic's value may quote a caller's literal, so only its type is kept.
			err = fmt.Errorf("panic (%T): %s", cause, debug.Stack())
		}
	}()
	for range maxTries {
		if reply, err = answer(ctx, c, execute); !errors.Is(err, errCatalogReplaced) {
			return reply, err
		}
		c.record.Rows = 0
	}
	return reply, fault.New(fault.Unavailable, "%s", engine.TablesChanged().Summary)
}

// roleViews is one connection as one role sees it. It holds nothing of a key.
type roleViews struct {
	warehouse *boundWarehouse
	catalog   *policy.Catalog
	access    *policy.Access
	guard     guard.Guard
	byDataset map[string]*policy.View
}

// open returns the role's views of a connection.
func (c *toolCall) open(ctx context.Context, connection string) (*roleViews, error) {
	warehouse := c.service.warehouses[connection]
	catalog, err := c.service.catalogOf(ctx, warehouse)
	if err != nil {
		return nil, err
	}
	return &roleViews{
		warehouse: warehouse, catalog: catalog, access: c.access,
		guard: c.service.policy.Guard(connection), byDataset: catalog.Views(c.caller.Role),
	}, nil
}

// openDataset returns the role's views of the connection that holds a dataset.
func (c *toolCall) openDataset(ctx context.Context, name string) (*roleViews, error) {
	grant := c.access.Dataset(name)
	if grant == nil {
		return nil, guard.UnknownDataset(name, c.access.Names)
	}
	return c.open(ctx, grant.Connection)
}
