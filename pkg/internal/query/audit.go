package query

import (
	"errors"
	"slices"
	"time"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/policy"
)

// Refuse records a call that never became a request, and returns the error to show.
func (s *Service) Refuse(call Call, err error) error {
	return s.newToolCall(s.forSavedQuery(call, call.Tool)).audit(err)
}

// audit writes the call's line and counts it in the metrics. It returns the error
// to show in place of a reply: err as a *fault.Error, or the failure to write.
func (c *toolCall) audit(err error) error {
	options, record := &c.service.options, &c.record
	if err != nil {
		refusal := fault.From(err)
		if !errors.Is(err, refusal) {
			options.Log.Error("a call failed", "request_id", record.RequestID, "error", err)
		}
		err, record.Code = refusal, refusal.Code
		if refusal.Code.Denied() {
			record.Requested = c.requested()
		}
		c.forgetRows()
	}
	record.Elapsed = time.Since(record.Time)
	if !c.writeAuditLine(*record) {
		err, record.Code = errUnrecorded(), fault.Unavailable
		c.forgetRows()
	}
	options.Metrics.ObserveCall(record.Role, record.Tool, record.Code, record.Elapsed, record.Rows)
	c.span.End(record)
	return err
}

func (c *toolCall) writeAuditLine(record audit.Call) (written bool) {
	options := &c.service.options
	err := options.Audit.Write(record)
	if err != nil {
		options.Log.Error("cannot write the audit log", "request_id", record.RequestID, "error", err)
		options.Metrics.AuditFailed()
	}
	return err == nil
}

func errUnrecorded() error {
	return fault.New(fault.Unavailable, "the call could not be recorded, so it returns nothing; try again later")
}

func (c *toolCall) recordDatasets(datasets []string) {
	c.record.Datasets = union(c.record.Datasets, datasets)
}

// recordColumns is for a statement that is about to run, whether or not it will succeed.
func (c *toolCall) recordColumns(read policy.ColumnsRead) {
	c.record.Columns, c.record.MaskedColumns = union(c.record.Columns, read.Raw), union(c.record.MaskedColumns, read.Masked)
}

// union joins sorted lists. It may return one of them, which the cache may hold too.
func union(a, b []string) []string {
	if len(a) == 0 {
		return b
	}
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// recordSQL keeps the shape of a text, without its literals.
func (c *toolCall) recordSQL(warehouse *boundWarehouse, sql string, parsed bool) {
	c.record.SQL = warehouse.Dialect.Syntax().Scrub(sql, parsed, c.access.Knows)
}
