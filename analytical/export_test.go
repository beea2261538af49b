package analytical

// SetStepChanges bounds the changes in one step, and so in one commit. No work may be running.
func (ts *Tables) SetStepChanges(changes int64) { ts.step.changes = changes }
