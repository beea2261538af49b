package analytical

import "context"

// lock admits as many holders as its capacity. Waiters can give up, since a holder may be waiting for the lake.
type lock chan struct{}

func (l lock) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l lock) release() { <-l }

// with runs f while it holds the lock.
func (l lock) with(ctx context.Context, f func() error) error {
	if err := l.acquire(ctx); err != nil {
		return err
	}
	defer l.release()
	return f()
}
