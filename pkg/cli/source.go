package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/gateway"
)

// source is the flags that name a configuration.
type source struct {
	file string
	demo bool
}

func (s *source) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.file, "config", "", "configuration `FILE`, or a built-in one such as demo:wikipedia")
	cmd.Flags().BoolVar(&s.demo, "demo", false, "short for --config demo:wikipedia")
}

func (s *source) path() (string, error) {
	switch {
	case s.demo && s.file != "":
		return "", errors.New("give --config or --demo, not both")
	case s.demo:
		return "demo:wikipedia", nil
	case s.file == "":
		return "", errors.New("give --config FILE, or --demo to try the sample data; see --help")
	}
	return s.file, nil
}

func (s *source) load(getenv func(string) string) (*config.Config, error) {
	path, err := s.path()
	if err != nil {
		return nil, err
	}
	return config.Load(path, getenv)
}

func addIdentityFlags(cmd *cobra.Command, who *gateway.Identity) {
	cmd.Flags().StringVar(&who.Role, "role", "", "act as the role `NAME` (default: default_role)")
	cmd.Flags().StringVar(&who.Key, "key", "", "act as the key `NAME`, with its role, attributes and limits")
}

func gatewayOptions(cmd *cobra.Command) gateway.Options {
	return gateway.Options{Getenv: os.Getenv, Stderr: cmd.ErrOrStderr(), Version: cmd.Root().Version}
}
