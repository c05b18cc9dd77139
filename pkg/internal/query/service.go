// Package query owns the one path from a caller to a warehouse. A call needs a
// caller to run, and cannot skip its limits, its audit line or its metrics.
package query

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/limits/budget"
	"warehouse-mcp/pkg/internal/limits/redislink"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/telemetry"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Options holds what a Service works with. All but Config may outlive it.
type Options struct {
	Config *config.Config
	// Warehouses has an entry for each of the configuration's connections.
	Warehouses map[string]*Warehouse
	Salt       string
	Calls      *admission.Calls
	Budgets    *budget.Ledger
	// Redis is nil where budgets are not shared.
	Redis   *redislink.Link
	Audit   *audit.Log
	Metrics *telemetry.Metrics
	Log     *slog.Logger
}

// Service answers calls under one configuration. Each method returns a
// Reply, or a *fault.Error.
type Service struct {
	options Options
	policy  *policy.Policy
	links   map[string]*link
	// life ends with Close.
	life context.Context
	end  context.CancelFunc
}

// New makes a service without touching a warehouse. Its error is a config.Problems.
func New(options Options) (*Service, error) {
	s := &Service{options: options, links: map[string]*link{}}
	dialects := map[string]dialect.Dialect{}
	for name, warehouse := range options.Warehouses {
		dialects[name] = warehouse.Dialect
		s.links[name] = &link{Warehouse: warehouse, name: name}
	}
	var err error
	if s.policy, err = policy.New(options.Config, dialects, options.Salt); err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// Close ends the service's own work on the warehouses, and leaves them open.
func (s *Service) Close() { s.end() }

// Call says who is calling which tool.
type Call struct {
	Caller *auth.Caller
	// Tool comes from a fixed list, since it labels metrics.
	Tool      string
	RequestID string
	ClientIP  string
}

// visit is a call under way. What it learns goes into its record.
type visit struct {
	*Service
	caller *auth.Caller
	access *policy.Access
	record audit.Call
}

func (s *Service) begin(call Call) *visit {
	role := call.Caller.Role
	return &visit{Service: s, caller: call.Caller, access: s.policy.Access(role), record: audit.Call{
		Time:         time.Now(),
		RequestID:    call.RequestID,
		Key:          call.Caller.KeyOrSubject(),
		Issuer:       call.Caller.Issuer,
		ClientIP:     call.ClientIP,
		Role:         role.Name,
		PIIClearance: role.PIIClearance,
		ConfigSHA256: s.options.Config.SHA256,
		Tool:         call.Tool,
	}}
}

// Refuse records a call that never became a request, and returns the error to show.
func (s *Service) Refuse(call Call, err error) error { return s.begin(call).finish(err) }

func serve[R any](ctx context.Context, s *Service, call Call, work func(context.Context, *visit) (R, error)) (reply R, err error) {
	v := s.begin(call)
	var made R
	err = v.within(ctx, func(ctx context.Context, v *visit) (err error) {
		made, err = work(ctx, v)
		return err
	})
	if err := v.finish(err); err != nil {
		return reply, err
	}
	return made, nil
}

// within does the work inside the caller's limits, and anew if its tables have changed.
func (v *visit) within(ctx context.Context, work func(context.Context, *visit) error) (err error) {
	limits := v.caller.Limits
	if !v.options.Calls.Enter(v.caller.Name, limits.MaxConcurrent) {
		return fault.New(fault.Busy, "this key already has %d calls under way; wait for one to end", limits.MaxConcurrent)
	}
	defer v.options.Calls.Leave(v.caller.Name)
	defer func() {
		if cause := recover(); cause != nil {
			// The panic's value may quote a caller's literal, so only its type is kept.
			err = fmt.Errorf("panic (%T): %s", cause, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, limits.Timeout)
	defer cancel()
	for range maxTries {
		if err = work(ctx, v); !errors.Is(err, errRebound) {
			return err
		}
		v.record.Rows = 0
	}
	return fault.New(fault.Unavailable, "%s", engine.TablesChanged().Summary)
}

// finish writes the record. If it cannot, its error replaces the answer.
func (v *visit) finish(err error) error {
	if err != nil {
		refusal := fault.From(err)
		if !errors.Is(err, refusal) {
			v.options.Log.Error("a call failed", "request_id", v.record.RequestID, "error", err)
		}
		err, v.record.Code, v.record.Rows = refusal, refusal.Code, 0
	}
	v.record.Elapsed = time.Since(v.record.Time)
	if cause := v.options.Audit.Write(v.record); cause != nil {
		v.options.Log.Error("cannot write the audit log", "request_id", v.record.RequestID, "error", cause)
		v.options.Metrics.AuditFailed()
		err = fault.New(fault.Unavailable, "the call could not be recorded, so it returns nothing; try again later")
		v.record.Code, v.record.Rows = fault.Unavailable, 0
	}
	v.options.Metrics.ObserveCall(v.record.Role, v.record.Tool, v.record.Code, v.record.Elapsed, v.record.Rows)
	return err
}

// read notes datasets in the record.
func (v *visit) read(datasets ...string) {
	v.record.Datasets = append(v.record.Datasets, datasets...)
	slices.Sort(v.record.Datasets)
	v.record.Datasets = slices.Compact(v.record.Datasets)
}
