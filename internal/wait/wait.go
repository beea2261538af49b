// Package wait pauses a goroutine for no longer than its context lasts.
package wait

import (
	"context"
	"time"
)

// For waits for a duration, and reports whether ctx is still alive.
func For(ctx context.Context, d time.Duration) bool { return Until(ctx, nil, d) }

// Until waits for an event, or else for the limit, and reports whether ctx is still alive.
func Until(ctx context.Context, event <-chan struct{}, limit time.Duration) bool {
	select {
	case <-event:
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
