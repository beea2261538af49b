package main

import "github.com/spf13/cobra"

func newExportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export DB.CONTAINER",
		Short: "Print a container's documents as JSON Lines",
		Long: "Export prints every document as it stood at one moment, with its system properties, while writes go on.\n" +
			"If the output is incomplete, the exit status is not 0.",
		Example: "  freshet export shop.orders | gzip > orders.jsonl.gz",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			container, err := connectToContainer(args[0])
			if err != nil {
				return err
			}
			return container.Export(command.Context(), command.OutOrStdout())
		},
	}
}
