// Package cli owns the commands and their flags.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// Main runs the command that the process was started with, and returns its
// exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	root := serveCommand()
	root.Version = version()
	root.SilenceUsage, root.SilenceErrors = true, true
	root.CompletionOptions.HiddenDefaultCmd = true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if strings.Contains(err.Error(), ": -- ") {
			return errors.New("SQL that starts with a comment looks like a flag; put -- before it, as an argument of its own")
		}
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	// A server outlives the reader of its standard error. Other commands end with theirs, as is usual.
	root.PreRun = func(*cobra.Command, []string) { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
	root.AddCommand(
		initCommand(), checkCommand(), scanCommand(), queryCommand(), explainCommand(), testCommand(),
		keysCommand(), keygenCommand(), hashKeyCommand(), auditCommand(),
	)
	switch err := root.ExecuteContext(ctx); {
	case errors.Is(err, errClosedPipe):
		return 128 + int(syscall.SIGPIPE)
	case err != nil:
		printError(ctx, err)
		return 1
	}
	return 0
}

// printError gives up on a stalled standard error once the process has been told to stop.
func printError(ctx context.Context, err error) {
	printed := make(chan struct{})
	go func() {
		defer close(printed)
		fmt.Fprintln(os.Stderr, strings.TrimSpace(err.Error()))
		if strings.HasPrefix(err.Error(), "unknown command") {
			fmt.Fprintln(os.Stderr, "`warehouse-mcp --help` lists the commands. To serve, give none.")
		}
	}()
	select {
	case <-printed:
	case <-ctx.Done():
		select {
		case <-printed:
		case <-time.After(time.Second):
		}
	}
}
