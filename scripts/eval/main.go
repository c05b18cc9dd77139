// Command eval has a model answer questions on the demo through MCP, and grades
// each answer against SQL on the raw data.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/gateway"
)

const demoName = "wikipedia"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Getenv, os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "eval:", err)
		os.Exit(1)
	}
}

type options struct {
	api               messagesAPI
	prices            prices
	only, transcripts string
	maxTurns          int
}

func parseFlags(arguments []string, getenv func(string) string) (o options, err error) {
	flags := flag.NewFlagSet("eval", flag.ContinueOnError)
	keyVariable := flags.String("api-key-env", "ANTHROPIC_API_KEY", "the `VARIABLE` that holds the API key")
	flags.StringVar(&o.api.baseURL, "base-url", "https://api.anthropic.com", "the `URL` of the Messages API, without /v1/messages")
	flags.StringVar(&o.api.model, "model", "", "the model's `ID` (required)")
	flags.IntVar(&o.api.maxTokens, "max-tokens", 4096, "the most tokens in one reply")
	flags.IntVar(&o.maxTurns, "max-turns", 12, "the most replies for one question")
	flags.Float64Var(&o.prices.input, "input-price", 0, "`DOLLARS` for a million input tokens")
	flags.Float64Var(&o.prices.output, "output-price", 0, "`DOLLARS` for a million output tokens")
	flags.StringVar(&o.only, "only", "", "ask only these questions: `IDS` with commas between them")
	flags.StringVar(&o.transcripts, "transcripts", "", "write each question's verdict and messages to this `FILE`, as JSON lines")
	if err := flags.Parse(arguments); err != nil {
		return o, err
	}
	o.api.key = strings.TrimSpace(getenv(*keyVariable))
	switch {
	case flags.NArg() > 0 || o.api.model == "":
		return o, errors.New("give -model, and no arguments but flags; see -help")
	case o.api.key == "":
		return o, fmt.Errorf("the variable %s holds no API key", *keyVariable)
	case o.maxTurns < 1 || o.api.maxTokens < 1:
		return o, errors.New("-max-turns and -max-tokens must be 1 or more")
	case o.prices != prices{} && !(o.prices.input > 0 && o.prices.output > 0):
		return o, errors.New("give both -input-price and -output-price, above zero, or neither")
	}
	return o, nil
}

func run(ctx context.Context, arguments []string, getenv func(string) string, out io.Writer) (err error) {
	o, err := parseFlags(arguments, getenv)
	if err != nil {
		return err
	}
	e, err := loadExam(ctx, o.only)
	if err != nil {
		return err
	}
	r := report{out: out, transcripts: io.Discard, prices: o.prices}
	if o.transcripts != "" {
		file, createErr := os.Create(o.transcripts)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		r.transcripts = file
	}
	// The user's own salt and audit log have no part in this.
	noVariables := func(string) string { return "" }
	cfg, err := config.Load("demo:"+demoName, noVariables)
	if err != nil {
		return err
	}
	g, err := gateway.New(ctx, cfg, gateway.Options{Getenv: noVariables, Stderr: io.Discard})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()

	for _, q := range e.questions {
		a, err := converse(ctx, g, o, q)
		if err != nil {
			// An outage is not a wrong answer, so there is no score.
			return fmt.Errorf("%s: %w", q.ID, err)
		}
		cleared := cfg.Role(q.Role).PIIClearance //nolint:forbidigo // the grader must not rely on the policy that it grades
		if err := r.add(q, a, e.grade(q, a, cleared)); err != nil {
			return err
		}
	}
	return r.summarize()
}
