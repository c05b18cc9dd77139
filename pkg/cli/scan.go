package cli

import "github.com/spf13/cobra"

func scanCommand() *cobra.Command { return &cobra.Command{Use: "scan"} }
