package main

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/unity"
	"github.com/freshetdb/freshet/internal/shellword"
)

func newSparkSettingsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "spark-settings",
		Short: "Print the options with which your own Spark finds every container",
		Long: "Print options to paste after pyspark, spark-sql or spark-submit. A container is then " + unity.Catalog + ".DB.CONTAINER.\n\n" +
			"Spark needs the jars of Delta Lake and of the Unity Catalog connector, and its own access to the lake.\n" +
			"The options take the key from FRESHET_KEY, and a read-only one will do.",
		Example: "  freshet spark-settings\n  eval \"spark-sql $(freshet spark-settings)\"",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// A wrong address or key is easier to understand here than in Spark.
			if err := call(command, http.MethodGet, unity.Path+"/catalogs", nil, nil); err != nil {
				return err
			}
			const catalog = "spark.sql.catalog." + unity.Catalog
			_, err := fmt.Fprintln(command.OutOrStdout(), "--conf "+strings.Join([]string{
				"spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension",
				"spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog",
				catalog + "=io.unitycatalog.spark.UCSingleCatalog",
				catalog + ".uri=" + shellword.Quote(strings.TrimRight(nodeURL(), "/")),
				catalog + `.token="${FRESHET_KEY:?}"`,
				catalog + ".credentialVending.enabled=false",
			}, " \\\n--conf "))
			return err
		},
	}
}
