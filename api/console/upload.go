package console

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	// maxUploadBytes bounds a dropped file, and what it unpacks to, since both take up the node's disk.
	maxUploadBytes = 1 << 30
	// maxStall is how long a client may send or read nothing.
	maxStall = time.Minute
)

var errTooLarge = fault.New(fault.TooLarge, "the console imports up to 1 GiB, once unpacked: use `freshet import` for this file")

// receive writes a body of up to limit bytes to a new file.
func receive(body io.Reader, path string, limit int64) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(body, limit+1))
	if err == nil && (size > limit || unpacksPast(io.NewSectionReader(file, 0, size), limit)) {
		err = errTooLarge
	}
	return errors.Join(err, file.Close())
}

// unpacksPast leaves it to the importer to report damage.
func unpacksPast(content io.Reader, limit int64) bool {
	unpacked, err := gzip.NewReader(content)
	if err != nil {
		return false
	}
	size, _ := io.CopyN(io.Discard, unpacked, limit+1)
	return size > limit
}
