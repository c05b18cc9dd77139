package query

import (
	"context"
	"errors"
	"time"

	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/tracing"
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
	// Client may name the span that the call belongs under.
	Client tracing.Client
	// hasOwnTimeout is set by Export.
	hasOwnTimeout bool
	request       request
}

// toolCall is a call in progress.
type toolCall struct {
	service       *Service
	caller        *auth.Caller
	access        *policy.Access
	hasOwnTimeout bool
	request       request
	// record becomes the audit line. Each step adds what it learns.
	record audit.Call
	span   *tracing.Call
	// executeCheck is for the gateway's own queries, whose rows no budget counts.
	executeCheck executor
	rows         rowAccount
	paidLookups  int
	// sentRows counts those that an export has let out before its reply.
	sentRows int
}

func (s *Service) newToolCall(call Call) *toolCall {
	access := s.policy.Access(call.Caller.Role)
	c := &toolCall{service: s, caller: call.Caller, access: access, hasOwnTimeout: call.hasOwnTimeout, record: audit.Call{
		Time:         time.Now(),
		RequestID:    call.RequestID,
		Key:          call.Caller.KeyOrSubject(),
		KeyID:        call.Caller.KeyID,
		Issuer:       call.Caller.Issuer,
		ClientIP:     call.ClientIP,
		Role:         call.Caller.Role.Name,
		Attributes:   auditedAttributes(call.Caller, s.options.Config.AuditAttributes),
		PIIClearance: access.Cleared,
		ConfigSHA256: s.options.Config.SHA256,
		Tool:         call.Tool,
	}}
	c.span = s.options.Tracer.StartCall(&c.record, call.Client)
	c.request = call.request
	return c
}

func auditedAttributes(caller *auth.Caller, names []string) (attributes []audit.Attribute) {
	for _, name := range names {
		if attribute, ok := caller.Attributes[name]; ok {
			attributes = append(attributes, audit.Attribute{Name: name, Attribute: attribute})
		}
	}
	return attributes
}

// runTool starts the tool again if a table changes under it or comes back, and turns a panic into an error.
func runTool[R any](ctx context.Context, c *toolCall, answer tool[R], execute executor) (reply R, err error) {
	for range maxTries {
		err = fault.Contain(func() (err error) {
			reply, err = answer(ctx, c, execute)
			return err
		})
		if offline, ok := errors.AsType[*offlineError](err); ok {
			if !c.hasRecovered(ctx, offline.views) {
				break
			}
		} else if !errors.Is(err, errCatalogReplaced) {
			break
		}
		c.forgetRows()
	}
	if errors.Is(err, errCatalogReplaced) {
		err = fault.New(fault.Unavailable, "%s", engine.TablesChanged().Summary)
	}
	return reply, err
}

// roleViews is one connection as one role sees it.
type roleViews struct {
	warehouse *boundWarehouse
	catalog   *policy.Catalog
	access    *policy.Access
	guard     guard.Guard
	// byDataset lacks the datasets that are offline.
	byDataset map[string]*policy.View
	// key names the caller, to whom alone a dataset may be offline. Nothing else depends on it.
	key string
}

// open returns the role's views of a connection.
func (c *toolCall) open(ctx context.Context, connection string) (*roleViews, error) {
	warehouse := c.service.warehouses[connection]
	catalog, err := c.service.catalogOf(ctx, warehouse)
	if err != nil {
		return nil, err
	}
	return &roleViews{
		warehouse: warehouse, catalog: catalog, access: c.access, key: c.caller.Name,
		guard: c.service.policy.Guard(connection), byDataset: catalog.Views(c.caller.Role),
	}, nil
}

// openDataset returns the role's views of the connection that holds a dataset, if that is online.
func (c *toolCall) openDataset(ctx context.Context, name string) (*roleViews, error) {
	grant := c.access.Dataset(name)
	if grant == nil {
		return nil, guard.UnknownDataset(name, c.access.Names)
	}
	c.record.Connection = grant.Connection
	views, err := c.open(ctx, grant.Connection)
	if err != nil {
		return nil, err
	}
	return views, views.checkOnline(name)
}
