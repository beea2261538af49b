package analytical

// SetStepChanges bounds the changes in one step, and so in one commit. Call it before any work.
func (ts *Tables) SetStepChanges(changes int64) { ts.step.changes = changes }
