package bigquery

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strconv"
	"time"

	"cloud.google.com/go/bigquery"

	"warehouse-mcp/pkg/internal/backend"
	"warehouse-mcp/pkg/internal/dialect"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/result"
)

const (
	// BigQuery stops a job by itself this long after the call's deadline, in
	// case the gateway is no longer there to cancel it.
	jobTimeoutMargin = 2 * time.Second
	// longestJob is the time-out of a job whose call has no deadline.
	longestJob    = 10 * time.Minute
	cancelTimeout = 10 * time.Second
)

// Run prices one SELECT, and runs it if it is under the cap.
func (b *Backend) Run(ctx context.Context, query backend.Query) (*result.Table, error) {
	b.running.Add(1)
	defer b.running.Add(-1)
	c, err := b.connector.client(ctx)
	if err != nil {
		return nil, err
	}
	request := b.newRequest(c, query)
	plan, err := dryRun(ctx, *request)
	if err != nil {
		return nil, err
	}
	used := plan.TotalBytesProcessed
	if used > b.options.MaximumBytesBilled {
		return nil, overCap(used, b.options.MaximumBytesBilled)
	}
	if query.Reserve != nil {
		settle, err := query.Reserve(ctx, used)
		if err != nil {
			return nil, err
		}
		defer func() { settle(used) }()
	}
	// A job is known by its id and location, and a cancel needs both.
	request.JobID, request.Location = "warehouse_mcp_"+rand.Text(), cmp.Or(request.Location, plan.location)
	request.JobTimeout = longestJob
	if deadline, ok := ctx.Deadline(); ok {
		request.JobTimeout = max(time.Until(deadline), 0) + jobTimeoutMargin
	}
	table, err := c.execute(ctx, request, query.Caps)
	if err != nil {
		if !refusalIn(err).final() {
			b.cancels.Go(func() { c.cancel(request.JobIDConfig) })
		}
		return nil, runFailure(ctx, err, query.HidesRows, b.options.MaximumBytesBilled)
	}
	used = *table.BytesProcessed
	return table, nil
}

func (b *Backend) newRequest(c *client, query backend.Query) *bigquery.Query {
	request := c.Query(query.SQL)
	request.Location = b.options.Location
	request.MaxBytesBilled = b.options.MaximumBytesBilled
	request.Labels = labels(query.Role, query.Key)
	for i, value := range query.Values {
		name := dialect.ReservedPrefix + "_" + strconv.Itoa(i+1)
		// A NullString is sent even when it is empty, which would else be NULL.
		request.Parameters = append(request.Parameters, bigquery.QueryParameter{Name: name, Value: bigquery.NullString{StringVal: value.Text, Valid: true}})
	}
	return request
}

// plan is what a dry run tells of a SELECT.
type plan struct {
	*bigquery.QueryStatistics
	location string
}

// dryRun is the second lock: it passes only what BigQuery itself takes for a
// single SELECT. Several statements are a SCRIPT.
func dryRun(ctx context.Context, request bigquery.Query) (plan, error) {
	request.DryRun = true
	job, err := insert(ctx, &request)
	if err != nil {
		return plan{}, rebuild(ctx, err)
	}
	var statistics *bigquery.QueryStatistics
	if status := job.LastStatus(); status != nil && status.Statistics != nil {
		statistics, _ = status.Statistics.Details.(*bigquery.QueryStatistics)
	}
	if statistics == nil || statistics.StatementType != "SELECT" {
		return plan{}, &backend.Failure{Code: fault.NotAllowed, Summary: "the warehouse is read-only, and runs a single SELECT at a time"}
	}
	return plan{statistics, job.Location()}, nil
}

func insert(ctx context.Context, request *bigquery.Query) (job *bigquery.Job, err error) {
	// The client panics on a reply that names no job, as a wrong endpoint's may.
	defer func() {
		if recover() != nil {
			job, err = nil, errors.New("the endpoint does not answer as BigQuery does")
		}
	}()
	if job, err = request.Run(ctx); err == nil && job.LastStatus() != nil {
		err = job.LastStatus().Err()
	}
	return job, err
}

func (c *client) execute(ctx context.Context, request *bigquery.Query, caps result.Caps) (*result.Table, error) {
	job, err := insert(ctx, request)
	if refusalIn(err).status == http.StatusConflict {
		// An earlier attempt started the job, and its reply was lost.
		job, err = c.JobFromIDLocation(ctx, request.JobID, request.Location)
	}
	if err != nil {
		return nil, err
	}
	// This waits for the job and its schema, and fetches no rows.
	finished, err := job.Read(ctx)
	if err != nil {
		return nil, err
	}
	return c.readTable(ctx, job, finished.Schema, caps)
}

// cancel stops a job, which the end of a context does not. It asks again for
// one that is not there, as the request that starts it may still be on its way.
func (c *client) cancel(id bigquery.JobIDConfig) {
	ctx, stop := context.WithTimeout(context.Background(), cancelTimeout)
	defer stop()
	for attempt, wait := 1, firstPause; ; attempt, wait = attempt+1, 2*wait {
		_, err := c.rest.Jobs.Cancel(c.Project(), id.JobID).Location(id.Location).Context(ctx).Do()
		if refusalIn(err).status != http.StatusNotFound || attempt == maxAttempts || !pause(ctx, wait) {
			return
		}
	}
}
