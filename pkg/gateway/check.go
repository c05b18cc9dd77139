package gateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/check"
)

// CheckOptions says how far Check goes.
type CheckOptions struct {
	// Getenv reads the salt and connection strings. Nil is the real environment.
	Getenv func(string) string
	// Offline leaves out all that needs a warehouse or a secret.
	Offline bool
}

// Check finds the mistakes in cfg that config.Load cannot, and returns them all
// in one error. Unlike New, it counts a warehouse that is down as one. It reads
// no rows, and writes a report for people to out.
func Check(ctx context.Context, cfg *config.Config, options CheckOptions, out io.Writer) error {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	c := check.New(cfg)
	var saltErr error
	if !options.Offline {
		quiet := &Gateway{options: Options{Getenv: options.Getenv}, log: slog.New(slog.DiscardHandler)}
		_, saltErr = quiet.salt(cfg)
		if err := c.AskWarehouses(ctx, options.Getenv); err != nil {
			return err
		}
	}
	return errors.Join(c.WriteReport(out), c.Err(), saltErr)
}
