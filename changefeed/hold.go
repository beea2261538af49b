package changefeed

// Hold keeps the horizon where it is until release is called, so that no scan is overtaken by it.
func (f *Feed) Hold() (horizon uint64, release func()) {
	for {
		horizon = f.Horizon()
		if release, err := f.Pin(horizon); err == nil {
			return horizon, release
		}
	}
}
