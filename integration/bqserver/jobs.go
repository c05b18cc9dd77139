package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"warehouse-mcp/integration/bqserver/statement"
)

// longPoll is how long a request for results waits for its job.
const longPoll = time.Second

var (
	jobID    = regexp.MustCompile(`^[\w-]{1,1000}$`)
	labelKey = regexp.MustCompile(`^\p{Ll}[\p{Ll}\p{Lo}\pN_-]{0,62}$`)
	label    = regexp.MustCompile(`^[\p{Ll}\p{Lo}\pN_-]{0,63}$`)
)

type job struct {
	Reference struct {
		ProjectID string `json:"projectId"`
		JobID     string `json:"jobId,omitempty"`
		Location  string `json:"location"`
	} `json:"jobReference"`
	Configuration struct {
		DryRun       bool              `json:"dryRun,omitempty"`
		JobTimeoutMS int64             `json:"jobTimeoutMs,string,omitempty"`
		Labels       map[string]string `json:"labels,omitempty"`
		Query        *queryConfig      `json:"query,omitempty"`
		Load         *loadConfig       `json:"load,omitempty"`
	} `json:"configuration"`

	stop context.CancelFunc
	// done is closed once the fields below it are set.
	done       chan struct{}
	statistics object
	result     resultSet
	bytes      int64
	err        error

	// The server's mutex guards these.
	cancelled bool
	rowsSent  int
}

type queryConfig struct {
	Query              string          `json:"query"`
	UseLegacySQL       *bool           `json:"useLegacySql"`
	MaximumBytesBilled int64           `json:"maximumBytesBilled,string,omitempty"`
	DefaultDataset     json.RawMessage `json:"defaultDataset,omitempty"`
	Parameters         []struct {
		Name  string `json:"name"`
		Value struct {
			Value *string `json:"value"`
		} `json:"parameterValue"`
	} `json:"queryParameters,omitempty"`
}

// values gives the parameters, all of which are taken for STRINGs.
func (q *queryConfig) values() map[string]*string {
	values := map[string]*string{}
	for _, p := range q.Parameters {
		values[p.Name] = p.Value.Value
	}
	return values
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *job) resource() object {
	status := object{"state": "RUNNING"}
	if j.ended() {
		if status["state"] = "DONE"; j.err != nil {
			status["errorResult"] = asAPIError(j.err).proto()
		}
	}
	resource := object{"jobReference": j.Reference, "configuration": j.Configuration, "status": status}
	if j.ended() && j.err == nil && j.statistics != nil {
		resource["statistics"] = j.statistics
	}
	return resource
}

func (s *server) insertJob(r *http.Request) (any, error) {
	j := &job{}
	if err := json.NewDecoder(r.Body).Decode(j); err != nil {
		return nil, err
	}
	query := j.Configuration.Query
	if query == nil || query.UseLegacySQL == nil || *query.UseLegacySQL {
		return nil, errors.New("the stand-in runs only GoogleSQL queries")
	}
	for key, value := range j.Configuration.Labels {
		if !labelKey.MatchString(key) || !label.MatchString(value) {
			return nil, fmt.Errorf("the label %q: %q has invalid characters", key, value)
		}
	}
	j.Reference.Location = cmp.Or(j.Reference.Location, location)
	if j.Reference.Location != location {
		return nil, notFound("Dataset in location", j.Reference.Location)
	}
	if j.Configuration.DryRun {
		return s.scripted("dryRun", query.Query, func() (any, error) { return s.dryRun(r.Context(), j) })
	}
	return s.scripted("insert", query.Query, func() (any, error) { return s.start(j, s.runQuery) })
}

func (s *server) dryRun(ctx context.Context, j *job) (any, error) {
	script, query := s.currentScript(), j.Configuration.Query
	kind := statement.Type(query.Query)
	var described resultSet
	if kind == "SELECT" {
		var err error
		if described, err = s.engine.query(ctx, query.Query, query.values(), false); err != nil {
			return nil, err
		}
	}
	j.Reference.JobID = ""
	bytes := strconv.FormatInt(script.estimate(query.Query), 10)
	reply := j.resource()
	reply["status"] = object{"state": "DONE"}
	reply["statistics"] = object{"totalBytesProcessed": bytes, "query": object{
		"statementType": cmp.Or(script.StatementType, kind), "totalBytesProcessed": bytes, "schema": described.Schema,
		"totalBytesProcessedAccuracy": cmp.Or(script.Accuracy, "PRECISE"), "referencedTables": s.referenced(query.Query),
	}}
	return reply, nil
}

// start runs a job apart from its request, as BigQuery does.
func (s *server) start(j *job, run func(context.Context, *job) error) (any, error) {
	if !jobID.MatchString(j.Reference.JobID) {
		return nil, fmt.Errorf("the job id %q is not valid", j.Reference.JobID)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.jobs {
		if other.Reference == j.Reference {
			return nil, &apiError{http.StatusConflict, "duplicate", "Already Exists: Job " + j.Reference.JobID}
		}
	}
	ctx, stop := context.WithTimeout(context.Background(), cmp.Or(time.Duration(j.Configuration.JobTimeoutMS)*time.Millisecond, time.Hour))
	j.stop, j.done = stop, make(chan struct{})
	s.jobs = append(s.jobs, j)
	go func() {
		defer close(j.done)
		defer stop()
		j.err = run(ctx, j)
		if ctx.Err() != nil {
			j.err = &apiError{499, "stopped", "Job execution was cancelled"}
		}
	}()
	return j.resource(), nil
}

// runQuery runs any statement, so that a write which gets this far is seen.
func (s *server) runQuery(ctx context.Context, j *job) (err error) {
	script, query := s.currentScript(), j.Configuration.Query
	j.bytes = cmp.Or(script.Scanned, script.estimate(query.Query))
	billed := billedFor(j.bytes, len(s.referenced(query.Query)))
	j.statistics = object{"query": object{"totalBytesBilled": strconv.FormatInt(billed, 10)}}
	if script.Statistics != nil {
		j.statistics = script.Statistics
	}
	if f := s.takeFault("job", query.Query); f != nil {
		return &f.apiError
	}
	switch {
	case query.MaximumBytesBilled > 0 && billed > query.MaximumBytesBilled:
		return &apiError{http.StatusBadRequest, "bytesBilledLimitExceeded",
			fmt.Sprintf("Query exceeded limit for bytes billed: %d. %d or higher required.", query.MaximumBytesBilled, billed)}
	case script.Hold:
		<-ctx.Done()
		return ctx.Err()
	case script.Result != nil:
		return json.Unmarshal(script.Result, &j.result)
	}
	j.result, err = s.engine.query(ctx, query.Query, query.values(), true)
	return err
}

// billedFor follows on-demand pricing. A query that processes nothing is free.
func billedFor(bytes int64, tables int) int64 {
	const mebibyte = 1 << 20
	if bytes == 0 {
		return 0
	}
	return max((bytes+mebibyte-1)/mebibyte, 10*int64(tables)) * mebibyte
}

func (s *server) findJob(r *http.Request) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.jobs {
		if j.Reference.JobID == r.PathValue("job") && j.Reference.ProjectID == r.PathValue("project") && r.FormValue("location") == location {
			return j, nil
		}
	}
	return nil, notFound("Job", r.PathValue("job"))
}

func (s *server) getJob(r *http.Request) (any, error) {
	j, err := s.findJob(r)
	if err != nil {
		return nil, err
	}
	return j.resource(), nil
}

func (s *server) cancelJob(r *http.Request) (any, error) {
	j, err := s.findJob(r)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	j.cancelled = true
	j.stop()
	return object{"job": j.resource()}, nil
}

func (s *server) results(r *http.Request) (any, error) {
	j, err := s.findJob(r)
	if err != nil {
		return nil, err
	}
	select {
	case <-j.done:
	case <-time.After(longPoll):
		return object{"jobComplete": false}, nil
	}
	if j.err != nil {
		return nil, j.err
	}
	if r.FormValue("formatOptions.useInt64Timestamp") != "true" {
		return nil, errors.New("the stand-in writes timestamps only as microseconds")
	}
	rows, next := page(r, j.result.Rows, s.currentScript().PageRows)
	s.mu.Lock()
	defer s.mu.Unlock()
	j.rowsSent += len(rows)
	return object{
		"jobComplete": true, "schema": j.result.Schema, "rows": rows, "pageToken": next,
		"totalRows": strconv.Itoa(len(j.result.Rows)), "totalBytesProcessed": strconv.FormatInt(j.bytes, 10),
	}, nil
}

// page gives the items that a request asks for, at most size if that is set,
// and the token of those that follow.
func page[Item any](r *http.Request, items []Item, size int) (_ []Item, next string) {
	start, _ := strconv.Atoi(r.FormValue("pageToken"))
	start = min(max(start, 0), len(items))
	end := min(start+cmp.Or(size, len(items)), len(items))
	if wanted, err := strconv.Atoi(r.FormValue("maxResults")); err == nil {
		end = min(end, start+max(wanted, 0))
	}
	if end < len(items) {
		next = strconv.Itoa(end)
	}
	return items[start:end], next
}
