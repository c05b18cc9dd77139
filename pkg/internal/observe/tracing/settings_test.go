package tracing

import (
	"os"
	"strings"
	"testing"
)

// setVariables leaves only these of OpenTelemetry's variables.
func setVariables(t *testing.T, env ...string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

// readSettings contacts nobody, so these cases cannot reach a default endpoint.
func TestSettings(t *testing.T) {
	const (
		all     = "OTEL_EXPORTER_OTLP_ENDPOINT="
		traces  = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="
		headers = "OTEL_EXPORTER_OTLP_HEADERS="
		valid   = all + "http://c.invalid:4318"
		sends   = "http/protobuf to http://c.invalid:4318/v1/traces"
		notURL  = "OTEL_EXPORTER_OTLP_ENDPOINT must be an http or https URL"
	)
	for _, c := range []struct {
		want string
		env  []string
	}{
		{"off", nil},
		{"off", []string{all + " ", headers + "secret", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=http://c.invalid"}},
		{"off", []string{all + "junk", "OTEL_SDK_DISABLED= True"}},
		{"off", []string{valid, "OTEL_TRACES_EXPORTER=NONE"}},
		{sends, []string{valid, "OTEL_SDK_DISABLED=false", "OTEL_TRACES_EXPORTER=otlp", headers + "a=b==, c = d%2Ce ,\r"}},
		{sends, []string{all + " HTTP://c.invalid:4318/\r\n"}},
		{"http/protobuf to https://[::1]/otlp/v1/traces", []string{all + "https://[::1]/otlp"}},
		{"http/protobuf to https://t.invalid/in", []string{valid, traces + "https://t.invalid/in"}},
		{"grpc to", []string{valid, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json", "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=gRPC"}},
		{notURL, []string{all + "c.invalid:4318"}},
		{notURL, []string{all + "127.0.0.1:4318"}},
		{notURL, []string{all + "http://"}},
		{notURL, []string{all + "http://:4318"}},
		{notURL, []string{all + `"http://c.invalid"`}},
		{notURL, []string{all + "http://c.invalid:secret"}},
		{notURL, []string{all + "http://me:secret%@c.invalid", traces + "http://t.invalid"}},
		{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must be", []string{valid, traces + "/v1/traces"}},
		{"cannot have a login", []string{all + "https://me:secret@c.invalid"}},
		{"cannot have a login or a query", []string{all + "https://c.invalid?key=secret"}},
		{"entry 2 of OTEL_EXPORTER_OTLP_HEADERS", []string{valid, headers + "a=b,secret"}},
		{"entry 1 of", []string{valid, headers + "a=secret%"}},
		{"entry 1 of", []string{valid, headers + "a=secret%0Ab"}},
		{"entry 1 of OTEL_EXPORTER_OTLP_TRACES_HEADERS", []string{valid, "OTEL_EXPORTER_OTLP_TRACES_HEADERS=Authorization: Basic secret=="}},
		{`is otlp or none, not "zipkin"`, []string{valid, "OTEL_TRACES_EXPORTER=zipkin"}},
		{"has no default", []string{"OTEL_TRACES_EXPORTER=otlp"}},
		{`http/json or grpc, not "http"`, []string{valid, "OTEL_EXPORTER_OTLP_PROTOCOL=http"}},
		{"OTEL_BSP_SCHEDULE_DELAY must be", []string{valid, "OTEL_BSP_SCHEDULE_DELAY=0"}},
		{"OTEL_BSP_MAX_QUEUE_SIZE must be", []string{valid, "OTEL_BSP_MAX_QUEUE_SIZE=-1"}},
		{"OTEL_BSP_MAX_EXPORT_BATCH_SIZE must be", []string{valid, "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=many"}},
	} {
		setVariables(t, c.env...)
		got := "off"
		switch s, err := readSettings(); {
		case s != nil:
			got = s.protocol + " to " + s.endpoint.String()
		case err != nil:
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "secret") {
			t.Errorf("%q\n got %s\nwant %s", c.env, got, c.want)
		}
	}
}
