package tracing

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/time/rate"
)

const (
	// logInterval is the least time between two lines about lost spans.
	logInterval   = time.Minute
	maxCauseChars = 400
)

var (
	errQueueFull = errors.New("the queue is full: the collector is down, or slower than the calls")
	errNoFlush   = errors.New("the collector did not take the last spans before the gateway stopped")
)

// queue is the SDK's batch processor, with its losses counted and logged. Alone it would drop spans without a word,
// and print every failure of an export.
type queue struct {
	sdk.SpanProcessor
	exporter  *otlptrace.Exporter
	settings  *settings
	log       *slog.Logger
	countLost func(spans int)
	// waiting counts the spans whose export has not begun.
	waiting atomic.Int64
	// logDropped is apart from logFailed, so that a full queue cannot hide its cause.
	logDropped, logFailed rate.Sometimes
}

func newQueue(s *settings, log *slog.Logger, countLost func(spans int)) (*queue, error) {
	exporter, err := otlptrace.New(context.Background(), s.client())
	if err != nil {
		return nil, err
	}
	q := &queue{exporter: exporter, settings: s, log: log, countLost: countLost}
	q.logDropped.Interval, q.logFailed.Interval = logInterval, logInterval
	q.SpanProcessor = sdk.NewBatchSpanProcessor(sender{q}, sdk.WithBatchTimeout(time.Duration(s.delayMS)*time.Millisecond),
		sdk.WithMaxQueueSize(s.queueSize), sdk.WithMaxExportBatchSize(min(s.batchSize, s.queueSize)))
	return q, nil
}

// client takes its headers, certificates, compression and timeout from the environment.
func (s *settings) client() otlptrace.Client {
	if s.protocol == grpc {
		return otlptracegrpc.NewClient(otlptracegrpc.WithEndpointURL(s.endpoint.String()))
	}
	encoding := otlptracehttp.EncodingProtobuf
	if s.protocol == httpJSON {
		encoding = otlptracehttp.EncodingJSON
	}
	return otlptracehttp.NewClient(otlptracehttp.WithEndpointURL(s.endpoint.String()), otlptracehttp.WithEncoding(encoding))
}

// OnEnd never waits for the collector.
func (q *queue) OnEnd(span sdk.ReadOnlySpan) {
	if q.waiting.Add(1) > int64(q.settings.queueSize) {
		q.waiting.Add(-1)
		q.countLost(1)
		q.logDropped.Do(func() { q.logLoss(errQueueFull) })
		return
	}
	q.SpanProcessor.OnEnd(span)
}

// Shutdown also ends an export that outlasts ctx, which the SDK leaves running.
func (q *queue) Shutdown(ctx context.Context) error {
	if q.SpanProcessor.Shutdown(ctx) != nil {
		q.logLoss(errNoFlush)
	}
	return q.exporter.Shutdown(ctx)
}

// logLoss leaves out the body of a collector's refusal, and the headers' values wherever else it may have quoted them.
func (q *queue) logLoss(err error) {
	cause, _, _ := strings.Cut(err.Error(), "body: ")
	var pairs []string
	for _, secret := range q.settings.secrets {
		pairs = append(pairs, secret, "***")
	}
	cause = strings.NewReplacer(pairs...).Replace(strings.TrimRight(cause, " :("))
	q.log.Warn("spans are being lost", "collector", q.settings.endpoint.Host, "error", fmt.Sprintf("%.*s", maxCauseChars, cause))
}

// sender is the exporter that the batch processor sees.
type sender struct{ queue *queue }

func (s sender) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	q := s.queue
	q.waiting.Add(-int64(len(spans)))
	if err := q.exporter.ExportSpans(ctx, spans); err != nil {
		q.countLost(len(spans))
		q.logFailed.Do(func() { q.logLoss(err) })
	}
	return nil
}

// Shutdown leaves the work to queue.Shutdown.
func (sender) Shutdown(context.Context) error { return nil }
