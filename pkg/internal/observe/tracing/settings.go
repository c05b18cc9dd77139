package tracing

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/net/http/httpguts"
)

// The values of OTEL_EXPORTER_OTLP_PROTOCOL.
const (
	httpProtobuf = "http/protobuf"
	httpJSON     = "http/json"
	grpc         = "grpc"
)

// settings holds the variables that are not left to the SDK. For a malformed endpoint it would send to localhost, and
// a malformed header it would print, secret and all.
type settings struct {
	endpoint *url.URL
	protocol string
	// secrets holds each word of the headers' values.
	secrets                       []string
	queueSize, batchSize, delayMS int
}

// readSettings returns nil if traces are off. Its errors quote no endpoint and no header.
func readSettings() (*settings, error) {
	const allEndpoint, tracesEndpoint = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
	exporter := keyword("OTEL_TRACES_EXPORTER")
	switch {
	case keyword("OTEL_SDK_DISABLED") == "true", exporter == "none":
		return nil, nil
	case exporter != "" && exporter != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is otlp or none, not %q", exporter)
	case variable(allEndpoint) == "" && variable(tracesEndpoint) == "":
		if exporter == "otlp" {
			return nil, errors.New("OTEL_TRACES_EXPORTER is otlp, but " + allEndpoint + " is not set, and it has no default here")
		}
		return nil, nil
	}
	s := &settings{}
	// Of each pair the second wins, but the SDK reads both.
	err := errors.Join(
		s.readEndpoint(allEndpoint, "v1/traces"), s.readEndpoint(tracesEndpoint, ""),
		s.readHeaders("OTEL_EXPORTER_OTLP_HEADERS"), s.readHeaders("OTEL_EXPORTER_OTLP_TRACES_HEADERS"),
		s.readProtocol(),
		readCount(&s.queueSize, "OTEL_BSP_MAX_QUEUE_SIZE", sdk.DefaultMaxQueueSize),
		readCount(&s.batchSize, "OTEL_BSP_MAX_EXPORT_BATCH_SIZE", sdk.DefaultMaxExportBatchSize),
		readCount(&s.delayMS, "OTEL_BSP_SCHEDULE_DELAY", sdk.DefaultScheduleDelay),
	)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func keyword(name string) string { return strings.ToLower(variable(name)) }

func (s *settings) readEndpoint(name, path string) error {
	if variable(name) == "" {
		return nil
	}
	endpoint, err := url.Parse(variable(name))
	switch {
	case err != nil, endpoint.Scheme != "http" && endpoint.Scheme != "https", endpoint.Hostname() == "":
		return fmt.Errorf("%s must be an http or https URL, such as http://collector:4318", name)
	case endpoint.User != nil, endpoint.RawQuery != "":
		return fmt.Errorf("%s cannot have a login or a query; put credentials in OTEL_EXPORTER_OTLP_HEADERS", name)
	}
	if path != "" {
		endpoint = endpoint.JoinPath(path)
	}
	s.endpoint = endpoint
	return nil
}

func (s *settings) readHeaders(name string) error {
	for i, header := range strings.Split(variable(name), ",") {
		if strings.TrimSpace(header) == "" {
			continue
		}
		key, escaped, found := strings.Cut(header, "=")
		value, err := url.PathUnescape(escaped)
		if !found || err != nil ||
			!httpguts.ValidHeaderFieldName(strings.TrimSpace(key)) || !httpguts.ValidHeaderFieldValue(strings.TrimSpace(value)) {
			return fmt.Errorf("entry %d of %s must be name=value, on one line, with %%2C for a comma and %%25 for a percent sign", i+1, name)
		}
		s.secrets = append(s.secrets, strings.Fields(value)...)
	}
	// A short one may be part of a long one, which must be found first.
	slices.SortFunc(s.secrets, func(a, b string) int { return len(b) - len(a) })
	return nil
}

func (s *settings) readProtocol() error {
	name := "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"
	if variable(name) == "" {
		name = "OTEL_EXPORTER_OTLP_PROTOCOL"
	}
	s.protocol = cmp.Or(keyword(name), httpProtobuf)
	if !slices.Contains([]string{httpProtobuf, httpJSON, grpc}, s.protocol) {
		return fmt.Errorf("%s is %s, %s or %s, not %q", name, httpProtobuf, httpJSON, grpc, s.protocol)
	}
	return nil
}

// readCount refuses the numbers at which the SDK would panic, or spin.
func readCount(count *int, name string, fallback int) (err error) {
	const most = 1_000_000
	*count, err = strconv.Atoi(cmp.Or(variable(name), strconv.Itoa(fallback)))
	if err != nil || *count < 1 || *count > most {
		return fmt.Errorf("%s must be a number from 1 to %d, not %q", name, most, variable(name))
	}
	return nil
}
