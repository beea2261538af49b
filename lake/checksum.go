package lake

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"sync"
	"time"
)

// A commit begins with two checksums, at a fixed place in its commitInfo: of the rest of the first line, which is
// often read alone, and of all other lines.
const (
	commitPrefix = `{"commitInfo":{"checksums":"`
	lineSumAt    = len(commitPrefix)
	restSumAt    = lineSumAt + checksumDigits
	commitSumEnd = restSumAt + checksumDigits
)

func hexSum(content []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(content)) }

// sealCommit puts the checksums into an encoded commit.
func sealCommit(content []byte) []byte {
	line, rest, _ := bytes.Cut(content[len(`{"commitInfo":{`):], []byte("\n"))
	summed := fmt.Appendf(nil, `%s",%s`, hexSum(rest), line)
	return fmt.Appendf(nil, "%s%s%s\n%s", commitPrefix, hexSum(summed), summed, rest)
}

// verifyFirstLine returns what follows the first line of a commit.
func verifyFirstLine(content []byte) (rest []byte, err error) {
	line, rest, _ := bytes.Cut(content, []byte("\n"))
	if !bytes.HasPrefix(line, []byte(commitPrefix)) || len(line) < commitSumEnd {
		return nil, fmt.Errorf("at offset 0: %w", ErrForeign)
	}
	if string(line[lineSumAt:restSumAt]) != hexSum(line[restSumAt:]) {
		return nil, fmt.Errorf("the bytes from offset 0 to %d fail their checksum", len(line))
	}
	return rest, nil
}

func verifyCommit(content []byte) error {
	rest, err := verifyFirstLine(content)
	if err == nil && string(content[restSumAt:commitSumEnd]) != hexSum(rest) {
		return fmt.Errorf("the bytes from offset %d to %d fail their checksum", len(content)-len(rest), len(content))
	}
	return err
}

// A data file has a checksum for each of at most eight blocks, because Parquet's own cover neither the footer nor
// page headers, and engines skip them.
const (
	checksumTag   = "freshet.crc32"
	maxBlocks     = 8
	minBlockBytes = 1 << 20
)

func blockBytes(fileSize int64) int64 { return max(minBlockBytes, (fileSize+maxBlocks-1)/maxBlocks) }

// sumBlocks reads size bytes and returns the value of checksumTag.
func sumBlocks(r io.Reader, size int64) (sums string, err error) {
	for offset := int64(0); offset < size; offset += blockBytes(size) {
		sum := crc32.NewIEEE()
		if n, err := io.CopyN(sum, r, min(blockBytes(size), size-offset)); errors.Is(err, io.EOF) {
			return "", fmt.Errorf("it ends at offset %d, and should have %d bytes", offset+n, size)
		} else if err != nil {
			return "", err
		}
		sums += fmt.Sprintf("%08x", sum.Sum32())
	}
	return sums, nil
}

func sumFile(path string, size int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return sumBlocks(file, size)
}

// verify reads the content of f to its end.
func (t *Table) verify(f *File, content io.Reader) error {
	sums, err := sumBlocks(content, f.Size)
	if err != nil {
		return fmt.Errorf("read the lake's file %s: %w", t.name(f.Path), err)
	}
	if extra, _ := io.CopyN(io.Discard, content, 1); extra > 0 {
		return damaged(t.name(f.Path), fmt.Errorf("it should end at offset %d", f.Size))
	}
	for digit := range len(sums) {
		if digit >= len(f.sums) || sums[digit] != f.sums[digit] {
			from := int64(digit/checksumDigits) * blockBytes(f.Size)
			return damaged(t.name(f.Path), fmt.Errorf("the bytes from offset %d to %d fail their checksum", from, min(f.Size, from+blockBytes(f.Size))))
		}
	}
	return nil
}

// verifiedFiles remembers the files whose checksums were right, with the time of their last modification.
type verifiedFiles struct {
	mu       sync.Mutex
	modified map[string]time.Time
}

func (v *verifiedFiles) has(path string, modified time.Time) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	at, known := v.modified[path]
	return known && at.Equal(modified)
}

func (v *verifiedFiles) add(path string, modified time.Time, latest *Snapshot) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.modified == nil {
		v.modified = map[string]time.Time{}
	}
	if latest != nil && len(v.modified) > 2*len(latest.Files)+1024 {
		maps.DeleteFunc(v.modified, func(path string, _ time.Time) bool { return latest.File(path) == nil })
	}
	v.modified[path] = modified
}

// verifyLocal checks a file when it is first used, and again if it has been written to.
func (t *Table) verifyLocal(f *File, localPath string) error {
	info, err := os.Stat(localPath)
	if err != nil || t.verified.has(f.Path, info.ModTime()) {
		return storageError("read", t.name(f.Path), err)
	}
	file, err := os.Open(localPath)
	if err != nil {
		return storageError("read", t.name(f.Path), err)
	}
	defer file.Close()
	if err = t.verify(f, file); err == nil {
		t.verified.add(f.Path, info.ModTime(), t.Latest())
	}
	return err
}
