// Command collector is the OpenTelemetry Collector's own OTLP receiver, for the tests of traces. It listens on loopback,
// and prints each batch of spans that it accepts as one line of OTLP's JSON. It is a module of its own, so that the
// gateway does not depend on the Collector.
package main

import (
	"context"
	"flag"
	"log"
	"os"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
)

func main() {
	httpPort, grpcPort := flag.String("http", "0", "the port for OTLP over HTTP"), flag.String("grpc", "0", "the port for OTLP over gRPC")
	flag.Parse()
	if err := start(context.Background(), *httpPort, *grpcPort); err != nil {
		log.Fatal(err)
	}
	select {}
}

func start(ctx context.Context, httpPort, grpcPort string) error {
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	if err := confmap.NewFromStringMap(map[string]any{
		"protocols::http::endpoint": "127.0.0.1:" + httpPort,
		"protocols::grpc::endpoint": "127.0.0.1:" + grpcPort,
	}).Unmarshal(config); err != nil {
		return err
	}
	printer, err := consumer.NewTraces(printTraces)
	if err != nil {
		return err
	}
	settings := receiver.Settings{ID: component.NewID(factory.Type()), TelemetrySettings: componenttest.NewNopTelemetrySettings()}
	traces, err := factory.CreateTraces(ctx, settings, config, printer)
	if err != nil {
		return err
	}
	return traces.Start(ctx, componenttest.NewNopHost())
}

func printTraces(_ context.Context, traces ptrace.Traces) error {
	line, err := new(ptrace.JSONMarshaler).MarshalTraces(traces)
	if err == nil {
		_, err = os.Stdout.Write(append(line, '\n'))
	}
	return err
}
