package suite

// StopAndCheck stops the node if it is running, and fails the test unless `freshet check` finds it whole.
func (n *Node) StopAndCheck() {
	n.t.Helper()
	n.must(n.Stop())
	n.CLI("check", "--data", n.Data)
}
