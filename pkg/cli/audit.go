package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Read audit logs: who read what, and whether a log is whole",
		// Without these two, a mistyped subcommand would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		// These commands have nothing to clean up, and may be waiting for standard input.
		PersistentPreRun: func(*cobra.Command, []string) { signal.Reset(os.Interrupt, syscall.SIGTERM) },
	}
	cmd.AddCommand(auditReportCommand(), auditVerifyCommand())
	return cmd
}

// auditFiles checks the arguments of a command that reads audit logs.
func auditFiles(_ *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("name the audit log's files, or - for standard input")
	}
	return nil
}
