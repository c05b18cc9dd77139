package tracing

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestALogLineHoldsNoHeader(t *testing.T) {
	setVariables(t, "OTEL_EXPORTER_OTLP_ENDPOINT=http://c.invalid", "OTEL_EXPORTER_OTLP_HEADERS=org=s3c,authorization=Bearer%20s3cret")
	settings, err := readSettings()
	if err != nil {
		t.Fatal(err)
	}
	for cause, want := range map[string]string{
		"failed to send: 401 Unauthorized (body: czNjcmV0 is wrong)": `"failed to send: 401 Unauthorized"`,
		"code = Unauthenticated desc = s3cret is no token of s3c":    `"code = Unauthenticated desc = *** is no token of ***"`,
		strings.Repeat("x", 1<<20):                                   "=" + strings.Repeat("x", maxCauseChars),
	} {
		var log strings.Builder
		(&queue{settings: settings, log: slog.New(slog.NewTextHandler(&log, nil))}).logLoss(errors.New(cause))
		if !strings.HasSuffix(log.String(), want+"\n") {
			t.Errorf("got %.600s\nwant %s", &log, want)
		}
	}
}
