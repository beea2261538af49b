// Package formats holds every release to the files that the earlier ones wrote, and proves that a newer release's
// files are refused untouched.
//
// testdata has an archive for each release: a data folder as a crash left it, a backup, a data source, and the tokens
// that clients held. Its keys were made for it and open nothing else. An archive of a published release never changes.
// This writes the one of the present version:
//
//	go test ./test/formats -run TestWriteRelease -write
package formats
