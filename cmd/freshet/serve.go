package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/memory"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/shellword"
	"github.com/freshetdb/freshet/internal/version"
	"github.com/freshetdb/freshet/lake"
)

func newServeCommand() *cobra.Command {
	config := node.Config{OpenLakeURL: openObjectStore, LakeCacheBytes: lake.DefaultCacheBytes}
	var wishes memory.Wishes
	command := &cobra.Command{
		Use:   "serve --data DIR",
		Short: "Run a node",
		Long: "Run a node until it gets SIGINT or SIGTERM.\n\n" +
			"Every flag has a twin in the environment: --sync-interval is FRESHET_SYNC_INTERVAL.\n" +
			"The master key is FRESHET_KEY, or else the first start makes one and keeps it in the data folder.",
		Example: "  freshet serve --data ./data\n  FRESHET_KEY=... freshet serve --data ./data --join https://db1:8081 --advertise db2\n" +
			"  freshet serve --data ./data --lake 's3://bucket/lake?region=eu-west-1'",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if err := completeConfig(command.Flags(), &config); err != nil {
				return misuse(err)
			}
			if config.Memory, err = memory.Divide(wishes); err != nil {
				return misuse(err)
			}
			config.SQL.CacheBytes = config.Memory.Cache
			return serve(command, config)
		},
	}
	flags := command.Flags()
	flags.StringVar(&config.Data, "data", "", "the data `folder`, made if need be")
	flags.StringVar(&config.HTTPAddress, "http", defaultHTTPAddress, "the `address` for REST and SQL")
	flags.StringVar(&config.GRPCAddress, "grpc", "127.0.0.1:8082", "the `address` for gRPC")
	flags.StringVar(&config.PGAddress, "pg", "127.0.0.1:5433", "the `address` for PostgreSQL clients")
	flags.StringVar(&config.RaftAddress, "raft", "127.0.0.1:8083", "the `address` for replication")
	flags.StringVar(&config.Lake, "lake", "", "the lake's `location`: a folder, s3://, azblob:// or gs:// (default: as last time, or DIR/lake)")
	flags.StringSliceVar(&config.External, "external", nil, "a data source whose files SQL may read and add to, as `NAME=DIR|URL`; repeat it for several")
	flags.StringVar(&config.Spark, "spark", "", "the `address` of Spark Connect, as sc://HOST:PORT, for queries that choose the engine spark")
	flags.DurationVar(&config.SyncInterval, "sync-interval", analytical.DefaultSyncInterval, "how soon a write reaches the lake")
	flags.StringVar(&config.Join, "join", "", "join the cluster of the member at this `URL`; needs FRESHET_KEY")
	flags.StringVar(&config.Advertise, "advertise", "", "the `host` by which others reach this node; HOST:PORT also gives the Raft port")
	flags.StringVar(&config.Role, "role", "", "voter, or analytics for a replica that never votes (default: as last time, or voter)")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "the certificate `file` for the client ports, read again when it changes")
	flags.StringVar(&config.TLSKey, "tls-key", "", "the `file` with the certificate's private key")
	flags.BoolVar(&config.TLSLocal, "tls-local", false, "serve TLS with a certificate made in the data folder, and print how to trust it")
	flags.BoolVar(&config.AllowPlaintext, "allow-plaintext", false, "serve beyond loopback without TLS, since a proxy or a private network protects the ports")
	addMemoryFlags(flags, &wishes)
	addLimitFlags(flags, &config)
	flags.Var((*byteSize)(&config.LakeCacheBytes), "lake-cache", "the disk space for local copies of an object store's files")
	return command
}

// completeConfig fills in from the environment what the flags left out, and checks the result.
func completeConfig(flags *pflag.FlagSet, config *node.Config) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		twin := "FRESHET_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(twin); value != "" && !flag.Changed {
			if err := flag.Value.Set(value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", twin, err))
			}
		}
	})
	if key := os.Getenv("FRESHET_KEY"); key != "" {
		var err error
		if config.Key, err = auth.ParseSecret(key); err != nil {
			errs = append(errs, fmt.Errorf("FRESHET_KEY: %w", err))
		}
	}
	if config.Data == "" {
		errs = append(errs, errors.New("say where to keep the data: freshet serve --data DIR, or set FRESHET_DATA"))
	}
	if config.SyncInterval < time.Millisecond {
		errs = append(errs, fmt.Errorf("--sync-interval is %v, but must be at least 1ms", config.SyncInterval))
	}
	return errors.Join(errs...)
}

func serve(command *cobra.Command, config node.Config) error {
	defer config.Memory.LimitHeap()()
	config.Logger = slog.New(slog.NewTextHandler(command.ErrOrStderr(), nil))
	running, err := node.Start(command.Context(), config)
	if _, wrong := errors.AsType[node.SettingError](err); wrong {
		return misuse(err)
	} else if err != nil {
		return err
	}
	if running.KeyFile != "" {
		if removeSignpost, err := postKeyFile(running.HTTPAddress, running.KeyFile); err != nil {
			config.Logger.Warn("client commands will need FRESHET_KEY", "error", err)
		} else {
			defer func() { _ = removeSignpost() }() // one that stays is ignored
		}
	}
	if running.AwaitReady(command.Context()) == nil {
		printBanner(command.OutOrStdout(), running)
		if _, err := running.Service.Authenticate(command.Context(), "Bearer "+string(config.Key)); config.Key != "" && errors.Is(err, fault.Unauthorized) {
			config.Logger.Warn("FRESHET_KEY is not one of the cluster's keys, and is ignored: it may have been rotated")
		}
	}
	<-command.Context().Done()
	if err := running.Close(); err != nil {
		return err
	}
	fmt.Fprintln(command.OutOrStdout(), "Freshet has stopped.")
	return nil
}

func printBanner(out io.Writer, running *node.Node) {
	key := "as given in FRESHET_KEY"
	if running.KeyFile != "" {
		key = "export FRESHET_KEY=$(cat " + shellword.Quote(running.KeyFile) + ")"
	}
	fmt.Fprintf(out, "Freshet %s is ready.\n\n", version.Number)
	fmt.Fprintf(out, "  Console       %s\n", consoleAddress(out, running))
	fmt.Fprintf(out, "  REST and SQL  %s\n", running.URL)
	fmt.Fprintf(out, "  gRPC          %s\n", running.GRPCAddress)
	fmt.Fprintf(out, "  PostgreSQL    postgresql://freshet@%s/freshet, with the key as the password\n", running.PGAddress)
	fmt.Fprintf(out, "  Key           %s\n", key)
	fmt.Fprintf(out, "  Cosmos DB     %s\n", connectionString(running))
	fmt.Fprintf(out, "  Lake          %s\n\n", running.Lake)
	printTrust(out, running)
	if running.URL != "http://"+defaultHTTPAddress {
		fmt.Fprintf(out, "For client commands: export FRESHET_URL=%s\n", running.URL)
	}
	fmt.Fprintln(out, "Next: freshet import DB.CONTAINER FILE, then freshet sql 'SELECT * FROM DB.CONTAINER'")
}
