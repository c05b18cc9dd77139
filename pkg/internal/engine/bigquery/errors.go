package bigquery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/googleapi"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

// refusal is an error as BigQuery states it, in an HTTP reply or in a job's
// status. Any other error gives the zero value.
type refusal struct {
	status          int
	reason, message string
}

func refusalIn(err error) refusal {
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		r := refusal{status: reply.Code, message: cmp.Or(reply.Message, fmt.Sprint("HTTP status ", reply.Code))}
		if len(reply.Errors) > 0 {
			r.reason = reply.Errors[0].Reason
		}
		return r
	}
	if status, ok := errors.AsType[*bigquery.Error](err); ok {
		return refusal{reason: status.Reason, message: status.Message}
	}
	return refusal{}
}

// final reports whether the job has ended or never began, so needs no cancel.
func (r refusal) final() bool {
	return r.reason != "" && (r.status == 0 || r.status == http.StatusBadRequest)
}

func failed(summary string) engine.Failure {
	return engine.Failure{Code: fault.QueryFailed, Summary: summary}
}

var (
	unreachable = *engine.Unavailable("")
	overQuota   = engine.Failure{Code: fault.Busy, Summary: "the project is past a quota or rate limit of BigQuery; try again later"}
	tooHeavy    = engine.Failure{Code: fault.TooExpensive, Summary: "the query needs more memory or work than BigQuery allows it; " +
		"filter or aggregate earlier, or add a LIMIT to its ORDER BY"}
)

// byReason holds the failures that BigQuery's reason code is enough for.
var byReason = map[string]engine.Failure{
	"accessDenied":             {Code: fault.NotAllowed, Summary: "the gateway's login to the warehouse lacks a privilege that the query needs"},
	"billingTierLimitExceeded": tooHeavy,
	"invalid":                  failed("the query is not valid in BigQuery"),
	"invalidQuery":             failed("the query is not valid in BigQuery"),
	"jobRateLimitExceeded":     overQuota,
	"notFound":                 failed("the query reads a table or routine that does not exist in the connection's location"),
	"notImplemented":           failed("BigQuery does not support a feature in the way that the query uses it"),
	"quotaExceeded":            overQuota,
	"rateLimitExceeded":        overQuota,
	"resourcesExceeded":        tooHeavy,
	"responseTooLarge":         {Code: fault.TooExpensive, Summary: "the result is larger than BigQuery can return; add a LIMIT, or aggregate"},
	"stopped":                  *engine.Cancelled(),
	"timeout":                  *engine.Cancelled(),
}

// classify goes by the kind of an error, and never by its text.
func classify(ctx context.Context, err error) (engine.Failure, refusal) {
	err = lastAttempt(err)
	r := refusalIn(err)
	failure, known := byReason[r.reason]
	switch {
	case ctx.Err() != nil:
		failure = *engine.Cancelled()
	case errors.Is(err, errHugeReply):
		failure = engine.Failure{Code: fault.TooExpensive, Summary: fmt.Sprintf(
			"a row is larger than %d MiB; select fewer columns, or shorten long values with LEFT(value, n)", maxReplyBytes>>20)}
	case !known:
		failure = unreachable
	}
	r.message = cmp.Or(r.message, err.Error())
	return failure, r
}

func lastAttempt(err error) error {
	if last, ok := errors.AsType[*exhausted](err); ok {
		return last.cause
	}
	return err
}

// isOutage reports whether a failure says nothing of the request itself.
func isOutage(failure *engine.Failure) bool {
	return failure.Code == fault.Unavailable || failure.Code == fault.Busy || failure.Code == fault.Timeout
}

// rebuild is for an error that came before any row was read.
func rebuild(ctx context.Context, err error) *engine.Failure {
	if failure, ok := errors.AsType[*engine.Failure](err); ok {
		return failure
	}
	failure, r := classify(ctx, err)
	failure.Engine = r.message
	if failure.Code == fault.QueryFailed {
		explain(&failure, r.message)
	}
	return &failure
}

// runFailure is for an error of a job that ran. Its message may hold a value,
// so none of it is kept. Where rows are hidden even the kind of error is
// withheld, as a second line of defence behind the dialect's proof.
func runFailure(ctx context.Context, err error, hidesRows bool, overCap engine.Failure) *engine.Failure {
	failure, r := classify(ctx, err)
	switch {
	case r.reason == "bytesBilledLimitExceeded":
		failure = overCap
	case hidesRows && !errors.Is(err, errHugeReply) && (failure.Code == fault.QueryFailed || failure.Code == fault.TooExpensive):
		failure = failed("the query failed while it ran, and on this dataset the cause is not shown; " +
			"use SAFE_CAST, SAFE_DIVIDE, SAFE_OFFSET or the SAFE. prefix where a value may not fit, or read fewer rows")
	case r.reason == "invalidQuery" || r.reason == "invalid":
		failure = failed(runTimeSummary(r.message))
	}
	return &failure
}

// runTimeErrors go by the start of a message, which comes before any value.
var runTimeErrors = []struct {
	start   *regexp.Regexp
	summary string
}{
	{regexp.MustCompile(`^(division by zero|zero divided)`), "division by zero; use SAFE_DIVIDE, or write the divisor as NULLIF(divisor, 0)"},
	{regexp.MustCompile(`^Scalar subquery produced more than one element`), "a subquery used as a value returned more than one row; aggregate it, add LIMIT 1, or use IN"},
	{regexp.MustCompile(`^Array index `), "an array has no element at that position; use SAFE_OFFSET or SAFE_ORDINAL"},
	{regexp.MustCompile(`^Array cannot have a null element`), "an array in the result holds a NULL; leave them out, as with ARRAY_AGG(value IGNORE NULLS)"},
	{regexp.MustCompile(`^Cannot parse regular expression`), "a regular expression is not valid in RE2, which has no look-around or back-references"},
	{regexp.MustCompile(`^A recursive CTE has reached the maximum number of iterations`), "a recursive CTE went past BigQuery's limit on iterations; give it a condition that ends it sooner"},
}

func runTimeSummary(message string) string {
	for _, known := range runTimeErrors {
		if known.start.MatchString(message) {
			return known.summary
		}
	}
	return "a value does not convert to the type asked for, overflows it, or is outside a function's domain; use SAFE_CAST or the SAFE. prefix"
}

const scanAdvice = "select fewer columns, or filter on the partitioning column, since LIMIT does not lessen a scan"

// overJobCap is the failure of a job that BigQuery stops at its cap, which a budget may have lowered.
func overJobCap(jobCap, maxBytes int64) engine.Failure {
	limit := "the " + size(maxBytes) + " cap"
	if jobCap < maxBytes {
		limit = "this key has left of its budget for the day"
	}
	return engine.Failure{Code: fault.TooExpensive, Summary: "the query would be billed for more than " + limit + "; " + scanAdvice}
}

func overCap(bytes, maxBytes int64, hidesSizes bool) *engine.Failure {
	if hidesSizes {
		return new(overJobCap(maxBytes, maxBytes))
	}
	scanned, allowed := size(bytes), size(maxBytes)
	if scanned == allowed {
		scanned, allowed = fmt.Sprint(bytes, " bytes"), fmt.Sprint(maxBytes, " byte")
	}
	return &engine.Failure{Code: fault.TooExpensive, Summary: "the query would scan " + scanned + ", over the " + allowed + " cap; " + scanAdvice}
}

// size counts in thousands, as maximum_bytes_billed is written.
func size(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprint(bytes, " B")
	}
	amount, unit := float64(bytes)/1000, 0
	for ; amount >= 999.995; unit++ {
		amount /= 1000
	}
	return fmt.Sprintf("%.2f %cB", amount, "kMGTPE"[unit])
}
