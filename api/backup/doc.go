// Package backup carries named files from a node into a folder, and verifies such a folder.
//
// A [Sender] writes the files as one multipart stream that ends with their [Manifest], or else with the reason why
// it does not. [Receive] stores the manifest last, once every file is durable and matches it, so a folder without one
// is no backup. Memory use does not depend on the files' sizes. A Sender is for one goroutine.
package backup
