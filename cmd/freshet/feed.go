package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	// reconnectFor is how long --follow tries to get a broken stream back.
	reconnectFor   = 30 * time.Second
	reconnectPause = 250 * time.Millisecond
	// blockedWriteWait is how long an interrupted command waits for a write that its reader is not taking.
	blockedWriteWait = 500 * time.Millisecond
)

const fromUsage = "where to start: beginning, now, snapshot, a time such as 2027-01-31T09:00:00Z, or a token"

func newFeedCommand() *cobra.Command {
	var request wire.FeedRequest
	command := &cobra.Command{
		Use:   "feed DB.CONTAINER",
		Short: "Print a container's changes as JSON Lines",
		Long: "Feed prints a line for each change, in commit order: the latest version of each document and the deletes since\n" +
			"the start, or with --all-versions every change. A line's token resumes after it. Without --follow it ends at the present.\n\n" +
			"With --group the server remembers what was printed, and commands that run at once share the changes by partition key.",
		Example: "  freshet feed shop.orders --from now --follow\n" +
			"  freshet feed shop.orders --from snapshot --all-versions --follow\n" +
			"  freshet feed shop.orders --group billing >> new-orders.jsonl",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			for name, value := range map[string]string{"from": request.From, "group": request.Group, "partition-key": request.PartitionKey} {
				if value == "" && command.Flags().Changed(name) {
					return misuse(fmt.Errorf("--%s cannot be empty", name))
				}
			}
			container, err := connectToContainer(args[0])
			if err != nil {
				return err
			}
			return printFeed(command, container, request)
		},
	}
	command.Flags().StringVar(&request.From, "from", wire.FromBeginning, fromUsage)
	command.Flags().BoolVar(&request.AllVersions, "all-versions", false, "print every change, with the previous version")
	command.Flags().StringVar(&request.Group, "group", "", "read as a member of this consumer group; --from applies only if it is new")
	command.Flags().StringVar(&request.PartitionKey, "partition-key", "", `only this partition key or its first levels, as a JSON array: '["ann"]'`)
	command.Flags().BoolVar(&request.Follow, "follow", false, "wait for new changes")
	return command
}

func printFeed(command *cobra.Command, container restclient.Container, request wire.FeedRequest) error {
	// A closed pipe must come back as an error, so that what was printed can still be acknowledged.
	signal.Ignore(syscall.SIGPIPE)
	ctx := command.Context()
	reader := &feedReader{container: container, request: request, notes: command.ErrOrStderr()}
	reader.printer = newFeedPrinter(command.OutOrStdout(), request.Group)
	ended := make(chan error, 1)
	go func() { ended <- reader.run(ctx) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
		select {
		case err = <-ended:
		case <-time.After(blockedWriteWait):
		}
	}
	switch {
	case ctx.Err() != nil && !request.Follow:
		err = errors.New("interrupted before the end of the feed")
	case ctx.Err() != nil, errors.Is(err, syscall.EPIPE):
		err = nil
	}
	left := reader.leave(context.WithoutCancel(ctx))
	if left != nil && err == nil {
		return fmt.Errorf("the last lines may be printed again, because they are not acknowledged: %w", left)
	}
	return err
}

type feedReader struct {
	container restclient.Container
	request   wire.FeedRequest
	printer   *feedPrinter
	notes     io.Writer

	lastEvent time.Time
}

func (r *feedReader) run(ctx context.Context) error {
	for {
		before := r.lastEvent
		err := r.readStream(ctx)
		if err == nil || ctx.Err() != nil || !r.request.Follow || r.lastEvent.IsZero() || !mayPass(err) {
			return err
		}
		if !r.lastEvent.Equal(before) {
			fmt.Fprintf(r.notes, "freshet: %s; reconnecting\n", printable(err.Error()))
			r.lastEvent = time.Now()
		} else if time.Since(r.lastEvent) > reconnectFor {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(reconnectPause):
		}
	}
}

// mayPass tells trouble with the connection, the cluster or the membership from a refusal and from a failed write.
func mayPass(err error) bool {
	if _, unreachable := errors.AsType[*url.Error](err); unreachable {
		return true
	}
	return slices.Contains([]fault.Kind{fault.Unavailable, fault.Overloaded, fault.OutcomeUnknown, fault.PreconditionFailed}, fault.From(err).Kind)
}

func (r *feedReader) readStream(ctx context.Context) error {
	if err := r.leave(ctx); err != nil && !errors.Is(err, fault.PreconditionFailed) {
		return err
	}
	request := r.request
	request.From = cmp.Or(r.printer.printed(), request.From)
	ctx, cancel := context.WithCancelCause(ctx)
	var acknowledging sync.WaitGroup
	defer acknowledging.Wait()
	defer cancel(nil)
	if request.Group != "" {
		acknowledging.Go(func() { cancel(r.acknowledge(ctx)) })
	}
	stream, err := r.container.Feed(ctx, request)
	if err != nil {
		return err
	}
	defer stream.Close()
	for {
		event, err := stream.Next()
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return cmp.Or(r.printer.flush(ctx), err)
		}
		r.lastEvent = time.Now()
		if err = r.printer.add(ctx, event); err == nil && stream.Drained() {
			err = r.printer.flush(ctx)
		}
		if err != nil {
			return err
		}
	}
}
