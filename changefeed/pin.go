package changefeed

import (
	"math"
	"sync"
)

// Pin holds the horizon at or below after until release is called: the changes above after, and the versions
// that were live at after, stay readable. If the horizon is already past it, the error is fault.Gone.
func (f *Feed) Pin(after uint64) (release func(), err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if after < f.past.horizon {
		return nil, errGone(after + 1)
	}
	f.pins[after]++
	return sync.OnceFunc(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.pins[after]--; f.pins[after] == 0 {
			delete(f.pins, after)
		}
	}), nil
}

// Hold keeps the horizon where it is until release is called, so that no scan is overtaken by it.
func (f *Feed) Hold() (horizon uint64, release func()) {
	for {
		horizon = f.Horizon()
		if release, err := f.Pin(horizon); err == nil {
			return horizon, release
		}
	}
}

func (f *Feed) lowestPin() uint64 {
	lowest := uint64(math.MaxUint64)
	for after := range f.pins {
		lowest = min(lowest, after)
	}
	return lowest
}
