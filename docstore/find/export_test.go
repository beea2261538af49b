package find

// TakeAllTurns stands for as many heavy queries as may run at once.
func (f *Finder) TakeAllTurns() bool { return f.heavy.TryAcquire(maxHeavy) }
