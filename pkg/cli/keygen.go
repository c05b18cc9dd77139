package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// maxKeyBytes is far above any key, and keeps a wrong pipe from filling memory.
const maxKeyBytes = 4096

func keygenCommand() *cobra.Command {
	var name string
	var flags entryFlags
	cmd := &cobra.Command{
		Use:   "keygen --name NAME --role ROLE",
		Short: "Make a key, and print its entry instead of editing a file",
		Long: `Make a random key. It is shown once, on standard error. Standard output gets the
entry, which holds only the key's digest, for the list under "keys" or in "keys_file".

"keys add" does this and edits keys_file too, after checking the result.`,
		Example: `  warehouse-mcp keygen --name globex --role partner --attr tenant=42 --attr 'regions=[EU,UK]' >> keys.yaml`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if strings.TrimSpace(name) == "" || strings.TrimSpace(flags.role) == "" {
				return errors.New("give --name and --role")
			}
			wanted, err := flags.entry(name)
			if err != nil {
				return err
			}
			key := auth.Generate()
			entry, err := fitEntry(yamldoc.BlockItem(wanted.Node(auth.Hash(key))), textSoFar(cmd.OutOrStdout()))
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "The key, which is shown only this once:\n\n  %s\n\n", key)
			_, err = io.WriteString(cmd.OutOrStdout(), entry)
			return err
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the caller's lasting `NAME`, as the audit log will show it")
	flags.addTo(cmd)
	return cmd
}

func hashKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hash-key [KEY]",
		Short: "Print the digest by which a configuration names a key",
		Long: `Print a key's SHA-256 in lower-case hex. Without KEY it reads standard input, which
keeps the key out of the shell's history. Space and line ends around the key are
ignored, as they are in an HTTP header.`,
		Example: `  warehouse-mcp hash-key < key.txt`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in := cmd.InOrStdin()
			if len(args) == 1 {
				in = strings.NewReader(args[0])
			}
			text, err := io.ReadAll(io.LimitReader(in, maxKeyBytes+1))
			if err != nil {
				return err
			}
			key := strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF"))
			switch {
			case key == "":
				return errors.New("the key is empty")
			case len(text) > maxKeyBytes || !utf8.ValidString(key) || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' }):
				return fmt.Errorf("a key is one line of UTF-8 text, of at most %d bytes", maxKeyBytes)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), auth.Hash(key))
			return err
		},
	}
}
