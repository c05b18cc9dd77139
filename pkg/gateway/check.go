package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/edge/oauth"
	"warehouse-mcp/pkg/internal/operator/check"
	"warehouse-mcp/pkg/internal/operator/render"
)

// CheckOptions says how far Check goes.
type CheckOptions struct {
	// Getenv reads the salt and connection strings. Nil is the real environment.
	Getenv func(string) string
	// Offline leaves out all that needs a warehouse, the issuer or a secret.
	Offline bool
}

// Check finds the mistakes in cfg that config.Load cannot, and returns them all
// in one error. Unlike New, it counts a warehouse or an issuer that is down as one. It reads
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
	issuerReport, issuerErr := checkIssuer(ctx, cfg.OIDC, options.Offline)
	_, writeErr := io.WriteString(out, issuerReport)
	return errors.Join(writeErr, c.WriteReport(out), c.Err(), issuerErr, saltErr)
}

func checkIssuer(ctx context.Context, settings *config.OIDC, offline bool) (report string, err error) {
	if settings == nil {
		return "", nil
	}
	state := "not contacted"
	var dropped []string
	if err = oauth.CheckSettings(settings); err == nil && !offline {
		var usable int
		usable, dropped, err = oauth.CheckIssuer(ctx, settings)
		state = fmt.Sprintf("ok; signing keys: %d", usable)
	}
	if err != nil {
		state = "cannot be used"
		err = config.Problems{{At: settings.At, Message: "the issuer cannot be used: " + render.Printable(err.Error())}}
	}
	report = fmt.Sprintf("issuer %s: %s\n", settings.Issuer, state)
	for _, why := range dropped {
		report += "  left out: " + render.Printable(why) + "\n"
	}
	return report + "\n", err
}
