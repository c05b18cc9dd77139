// Package tools owns the MCP surface: the tools' schemas, the decoding of their
// arguments, and the two transports. It sees that each call is audited once,
// also when the call never reaches a tool.
//
// Server.answer shows the way of a message. Each tool is defined in a file named
// tool_*.go, and listed in newToolset.
package tools

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query"
	"warehouse-mcp/pkg/internal/query/saved"
	"warehouse-mcp/pkg/internal/query/semantic"
	"warehouse-mcp/pkg/internal/suggest"
)

// unknownTool stands for any other name in the audit log and in metric labels.
const unknownTool = "unknown"

// Service answers calls. Each method audits its call, and returns a reply
// or a *fault.Error.
type Service interface {
	ListDatasets(ctx context.Context, call query.Call, search, cursor string) (*query.DatasetPage, error)
	DescribeDataset(ctx context.Context, call query.Call, dataset string) (*query.DatasetDescription, error)
	QueryMetrics(ctx context.Context, call query.Call, request semantic.Request) (*query.Table, error)
	FindValues(ctx context.Context, call query.Call, request semantic.ValuesRequest) (*query.Table, error)
	RunSQL(ctx context.Context, call query.Call, sql, connection string) (*query.Table, error)
	ShowChart(ctx context.Context, call query.Call, request query.ChartRequest) (*query.Chart, error)
	ListTables(ctx context.Context, call query.Call, search, cursor string) (*query.TablePage, error)
	RunSavedQuery(ctx context.Context, call query.Call, name string, arguments saved.Arguments) (*query.Table, error)
	// SavedQueries and HasSavedQuery say which saved queries a role is given.
	SavedQueries(ctx context.Context, role *config.Role) []string
	HasSavedQuery(ctx context.Context, role *config.Role, name string) bool
	// Zones says in which time zones a role's SQL runs.
	Zones(role *config.Role) []query.Zone
	// Refuse audits a call that got no further, and returns the error to show.
	Refuse(call query.Call, err error) error
}

// Server serves the tools of one configuration. It holds no state of callers,
// so another can take its place between any two requests.
type Server struct {
	service Service
	logger  *slog.Logger
	tools   []tool
	// byName gives each tool's place in tools.
	byName  map[string]int
	results resultWriter
	// library is mcp-go, and libraryHTTP its HTTP transport.
	library     *server.MCPServer
	libraryHTTP *server.StreamableHTTPServer
}

// New returns a server of the configuration's toolset. Clients are told version.
func New(cfg *config.Config, service Service, version string, logger *slog.Logger) *Server {
	set := newToolset(cfg)
	identity := mcp.Implementation{Name: "warehouse-mcp", Version: version}
	s := &Server{service: service, logger: logger, tools: set.tools, byName: map[string]int{}, results: newResultWriter(identity)}
	for i := range cfg.Queries {
		s.tools = append(s.tools, savedQuery(&cfg.Queries[i]))
	}
	for i, t := range s.tools {
		s.byName[t.name] = i
	}
	s.setUpLibrary(identity, instructions(cfg, set))
	return s
}

// SQLTool returns the name of the toolset's tool that runs SQL.
func (s *Server) SQLTool() string {
	return s.tools[slices.IndexFunc(s.tools, func(t tool) bool { return t.runsSQL })].name
}

// Call runs the named tool on a JSON object of arguments, and returns its
// reply or a *fault.Error. It sets call.Tool.
func (s *Server) Call(ctx context.Context, call query.Call, name string, rawArguments []byte) (query.Reply, error) {
	call.Tool = s.auditName(name)
	t, err := s.permitted(ctx, call.Caller, name)
	if err != nil {
		return nil, s.service.Refuse(withRequest(call, rawArguments), err)
	}
	args := decodeArguments(rawArguments, t.parameters)
	run := t.readArguments(args)
	if args.err != nil {
		return nil, s.service.Refuse(withRequest(call, rawArguments), args.err)
	}
	reply, err := run(ctx, s.service, call)
	if err != nil {
		return nil, err
	}
	return reply, nil
}

func (s *Server) find(name string) *tool {
	if i, found := s.byName[name]; found {
		return &s.tools[i]
	}
	return nil
}

// auditName keeps a name that the caller made up out of the audit log and the metrics.
func (s *Server) auditName(name string) string {
	if s.find(name) == nil {
		return unknownTool
	}
	return name
}

func (s *Server) serves(ctx context.Context, caller *auth.Caller, name string) bool {
	t := s.find(name)
	if t != nil && t.isSaved {
		return s.service.HasSavedQuery(ctx, caller.Role, name)
	}
	return t != nil && (!t.runsSQL || caller.Role.RunSQL)
}

// servedTo is serves for a walk over all tools.
func (s *Server) servedTo(ctx context.Context, caller *auth.Caller) func(*tool) bool {
	queries := sync.OnceValue(func() []string { return s.service.SavedQueries(ctx, caller.Role) })
	return func(t *tool) bool {
		if t.isSaved {
			return slices.Contains(queries(), t.name)
		}
		return s.serves(ctx, caller, t.name)
	}
}

// permitted returns the named tool, or says why the caller cannot call it. Another role's saved query does not exist.
func (s *Server) permitted(ctx context.Context, caller *auth.Caller, name string) (*tool, error) {
	if t := s.find(name); s.serves(ctx, caller, name) {
		return t, nil
	} else if t != nil && t.runsSQL {
		return nil, fault.New(fault.NotAllowed, "this role may not run SQL")
	}
	var names []string
	isServed := s.servedTo(ctx, caller)
	for _, t := range s.tools {
		if isServed(&t) {
			names = append(names, t.name)
		}
	}
	return nil, fault.New(fault.InvalidArgument, "there is no tool %.64q%s", name, suggest.Hint(name, names))
}
