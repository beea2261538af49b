package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// watchdog cancels a request that makes no progress. A plain deadline would also cut off a large, healthy transfer.
type watchdog struct {
	timer  *time.Timer
	limit  time.Duration
	cancel context.CancelFunc
}

func watch(ctx context.Context, limit time.Duration) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancel(ctx)
	return ctx, &watchdog{timer: time.AfterFunc(limit, cancel), limit: limit, cancel: cancel}
}

func (w *watchdog) progress() { w.timer.Reset(w.limit) }

// end releases the request's context and returns its error.
func (w *watchdog) end(err error) error {
	defer w.cancel()
	if fired := !w.timer.Stop(); fired && err != nil {
		return fmt.Errorf("no answer for %v: %s", w.limit, err.Error()) // not the caller's context.Canceled
	}
	return err
}

type progressReader struct {
	content  io.Reader
	watchdog *watchdog
}

func (r progressReader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	if n > 0 {
		r.watchdog.progress()
	} else if err != nil && !errors.Is(err, io.EOF) {
		err = r.watchdog.end(err)
	}
	return n, err
}
