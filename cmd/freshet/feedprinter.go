package main

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	feedWriteBytes = 256 << 10
	// atomicWriteBytes is what a pipe takes whole or not at all, so that no line is printed and counted as unprinted.
	atomicWriteBytes = 4 << 10

	acknowledgePause   = 10 * time.Millisecond
	acknowledgeTimeout = 10 * time.Second
)

// feedPrinter writes whole lines, and knows the token of the last that is out.
type feedPrinter struct {
	out        io.Writer
	writeBytes int
	lines      []byte
	token      []byte // resumes after lines; empty if nothing is held

	written  atomic.Pointer[string]
	progress chan struct{}
}

func newFeedPrinter(out io.Writer, group string) *feedPrinter {
	p := &feedPrinter{out: out, writeBytes: feedWriteBytes, progress: make(chan struct{}, 1)}
	if group != "" {
		p.writeBytes = atomicWriteBytes
	}
	p.written.Store(new(""))
	return p
}

func (p *feedPrinter) printed() string { return *p.written.Load() }

func (p *feedPrinter) add(ctx context.Context, event restclient.FeedEvent) error {
	if len(p.lines)+len(event.Change) >= p.writeBytes {
		if err := p.flush(ctx); err != nil {
			return err
		}
	}
	if len(event.Change) > 0 {
		p.lines = append(append(p.lines, event.Change...), '\n')
	}
	p.token = append(p.token[:0], event.Token...)
	return nil
}

// flush drops what it holds if it fails.
func (p *feedPrinter) flush(ctx context.Context) error {
	lines, token := p.lines, string(p.token)
	p.lines, p.token = p.lines[:0], p.token[:0]
	if err := context.Cause(ctx); err != nil || token == "" {
		return err
	}
	if len(lines) > 0 {
		if _, err := p.out.Write(lines); err != nil {
			return err
		}
	}
	p.written.Store(&token)
	select {
	case p.progress <- struct{}{}:
	default:
	}
	return nil
}

// acknowledge reports whatever gets printed, heartbeats too, until the member is evicted. While the output is blocked
// it says nothing, and the other members take over.
func (r *feedReader) acknowledge(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-r.printer.progress:
		}
		token := r.printer.printed()
		if token == "" {
			continue
		}
		// After any other failure, the next heartbeat is the next try.
		if err := r.container.Acknowledge(ctx, r.request.Group, wire.Acknowledgement{Token: token}); errors.Is(err, fault.PreconditionFailed) {
			return err
		}
		time.Sleep(acknowledgePause)
	}
}

// leave acknowledges all that was printed as a member, and hands the shares over.
func (r *feedReader) leave(ctx context.Context) error {
	token := r.printer.printed()
	if r.request.Group == "" || token == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, acknowledgeTimeout)
	defer cancel()
	err := r.container.Acknowledge(ctx, r.request.Group, wire.Acknowledgement{Token: token, Leave: true})
	if err == nil || errors.Is(err, fault.PreconditionFailed) {
		r.printer.written.Store(new(""))
	}
	return err
}
