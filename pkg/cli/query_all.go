package cli

import (
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/gateway"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/operator/render"
)

var streamFormats = map[string]func(io.Writer) render.Stream{"table": render.Text, "csv": render.CSV, "json": render.JSON}

// exportAll writes a query's whole result.
func exportAll(cmd *cobra.Command, g *gateway.Gateway, flags *sqlFlags, sql, format string) error {
	stream, begun := streamFormats[format](cmd.OutOrStdout()), make(chan struct{}, 1)
	last, err := g.Export(cmd.Context(), flags.who, sql, flags.connection, func(batch *result.Table) error {
		if batch.RowsBefore == 0 {
			begun <- struct{}{}
		}
		return stream.Write(batch)
	})
	if err != nil && len(begun) == 0 {
		return err
	}
	if err == nil {
		err = render.WriteWhole(stream, last.Result, last.Extras)
		printNotices(cmd, last)
	}
	if errors.Is(err, syscall.EPIPE) {
		err = errors.New("the reader closed the pipe")
	}
	if err != nil {
		return fmt.Errorf("%w\nThe output is incomplete.", err) //nolint:staticcheck,revive // it is a line of its own
	}
	return nil
}
