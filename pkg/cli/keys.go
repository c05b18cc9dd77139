package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/internal/operator/keys"
	"warehouse-mcp/pkg/internal/query"
)

func keysCommand() *cobra.Command {
	var from source
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "List, add, rotate and revoke keys",
		Long: `Manage the keys in the configuration's keys_file. An edit keeps the file's comments
and layout, and is made only if the whole configuration is then valid. It needs no
warehouse and no secret. A running gateway takes it up within a few seconds.

A new key is written to standard output, alone and only once.`,
		Example: `  warehouse-mcp keys add globex --role partner --attr tenant=42 --config warehouse.yaml
  warehouse-mcp keys list --config warehouse.yaml`,
		// Without these two, a mistyped subcommand would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	from.addFlags(cmd)
	cmd.PersistentFlags().AddFlagSet(cmd.Flags())
	cmd.AddCommand(keysListCommand(&from), keysAddCommand(&from), keysRotateCommand(&from), keysRevokeCommand(&from))
	return cmd
}

// withKeys makes cmd run on a configuration's keys.
func withKeys(from *source, cmd *cobra.Command, run func(commands keys.Commands, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := from.path()
		if err != nil {
			return err
		}
		return run(keys.Commands{Config: path, Getenv: os.Getenv, Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()}, args)
	}
	return cmd
}

// editingKey is withKeys for a command that edits the key named by its argument.
func editingKey(from *source, cmd *cobra.Command, run func(commands keys.Commands, name string) error) *cobra.Command {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || strings.TrimSpace(args[0]) == "" {
			return fmt.Errorf("give the key's name as one argument; see `%s --help`", cmd.CommandPath())
		}
		return nil
	}
	return withKeys(from, cmd, func(commands keys.Commands, args []string) error {
		// A closed pipe must not end the process in mid-edit, nor make an edit that is done look failed.
		signal.Ignore(syscall.SIGPIPE)
		return run(commands, args[0])
	})
}

func keysListCommand(from *source) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "list --config FILE",
		Short: "Show each key's role, expiry and key ids",
		Long: `Show every key: those under "keys", in keys_file and from api_key_env. A key id is the
start of a digest, as in the audit log. A key that is being rotated has two, the newer last.`,
		Example: `  warehouse-mcp keys list --config warehouse.yaml --format csv`,
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringVar(&format, "format", "table", "`FORMAT` of the list: table, json or csv")
	return withKeys(from, cmd, func(commands keys.Commands, _ []string) error {
		write, err := pickFormat(tableFormats, format)
		if err != nil {
			return err
		}
		table, err := commands.List()
		if err != nil {
			return err
		}
		return write(cmd.OutOrStdout(), &query.Table{Result: table})
	})
}

// entryFlags describes a new key.
type entryFlags struct {
	role, expires string
	attributes    []string
}

func (f *entryFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.role, "role", "", "the `ROLE` that the key picks")
	cmd.Flags().StringArrayVar(&f.attributes, "attr", nil, "an attribute, `NAME=VALUE`; a list is NAME=[A,B], or the flag repeated")
	cmd.Flags().StringVar(&f.expires, "expires", "", "the `DATE` (YYYY-MM-DD) on which the key stops, at 00:00 UTC")
}

func (f *entryFlags) entry(name string) (entry keys.Entry, err error) {
	entry = keys.Entry{Name: name, Role: f.role}
	if entry.Attributes, err = keys.ParseAttributes(f.attributes); err == nil && f.expires != "" {
		entry.Expires, err = keys.ParseExpiry(f.expires)
	}
	return entry, err
}

func keysAddCommand(from *source) *cobra.Command {
	var flags entryFlags
	cmd := &cobra.Command{
		Use:   "add NAME --role ROLE --config FILE",
		Short: "Make a key, and add it to keys_file",
		Long: `Make a random key, print it, and add its digest to keys_file, which need not exist yet.
NAME is the caller's lasting name, as the audit log will show it.`,
		Example: `  warehouse-mcp keys add globex --role partner --attr tenant=42 --attr 'regions=[EU,UK]' --config warehouse.yaml`,
	}
	flags.addTo(cmd)
	return editingKey(from, cmd, func(commands keys.Commands, name string) error {
		entry, err := flags.entry(name)
		switch {
		case err != nil:
			return err
		case strings.TrimSpace(flags.role) == "":
			return errors.New("give --role")
		case cmd.Flags().Changed("expires") && flags.expires == "":
			return errors.New("--expires is empty; give a date as YYYY-MM-DD, or leave it out for a key that never expires")
		}
		return commands.Add(cmd.Context(), entry)
	})
}

func keysRotateCommand(from *source) *cobra.Command {
	var finish, cancel bool
	var expires string
	cmd := &cobra.Command{
		Use:   "rotate NAME [--finish | --cancel] --config FILE",
		Short: "Give a key a new secret, with no moment in which neither works",
		Long: `Print a new secret for a key. The old one works too, until --finish. The name stays,
and so do the caller's role, attributes, limits and pseudonyms.

Both secrets share one expiry, which --expires moves. A key that has expired needs
that flag, and its old secret is removed at once.`,
		Example: `  warehouse-mcp keys rotate globex --config warehouse.yaml
  warehouse-mcp keys rotate globex --finish --config warehouse.yaml`,
	}
	cmd.Flags().BoolVar(&finish, "finish", false, "end the rotation: only the new secret works")
	cmd.Flags().BoolVar(&cancel, "cancel", false, "end the rotation: only the old secret works")
	cmd.Flags().StringVar(&expires, "expires", "", "the new `DATE` (YYYY-MM-DD) on which the key stops, at 00:00 UTC")
	return editingKey(from, cmd, func(commands keys.Commands, name string) (err error) {
		var date time.Time
		switch dated := cmd.Flags().Changed("expires"); {
		case finish && cancel || dated && (finish || cancel):
			return errors.New("give only one of --finish, --cancel and --expires")
		case finish:
			return commands.Finish(cmd.Context(), name)
		case cancel:
			return commands.Cancel(cmd.Context(), name)
		case dated:
			if date, err = keys.ParseExpiry(expires); err != nil {
				return err
			}
		}
		return commands.Rotate(cmd.Context(), name, date)
	})
}

func keysRevokeCommand(from *source) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "revoke NAME --config FILE",
		Short:   "Delete a key from keys_file",
		Long:    `Delete a key's entry, with all its secrets. It may be the last key.`,
		Example: `  warehouse-mcp keys revoke globex --config warehouse.yaml`,
	}
	cmd.Flags().BoolVar(&force, "force", false, "revoke the key even if the rest of the configuration is invalid")
	return editingKey(from, cmd, func(commands keys.Commands, name string) error {
		return commands.Revoke(cmd.Context(), name, force)
	})
}
