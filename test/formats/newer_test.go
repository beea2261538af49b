package formats_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	endian "encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	bolt "go.etcd.io/bbolt"

	"github.com/freshetdb/freshet/api/backup"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
)

// newer is the version that each format is given, in the place that docs/formats describes.
const newer = 99

// An aging makes one part of an unpacked release look as a later release would leave it.
type aging func(t *testing.T, dir string)

func TestNewerFolderIsRefusedUntouched(t *testing.T) {
	for name, age := range map[string]aging{
		"folder":        inFile("data/freshet.json", func([]byte) []byte { return []byte(`{"format":99,"lake":["of","another","type"]}`) }),
		"raft state":    inFile("data/raft/state", ageRaftState),
		"raft segment":  inFile("data/raft/*.log", ageRaftSegment),
		"raft envelope": inLog(newer, nil),
		"command":       inLog(1, []byte{newer, 1}),
		"command kind":  inLog(1, []byte{1, newer, '{', '}'}),
		"logged record": inLog(1, docstore.SetRecordCommand("cluster", docstore.Record{}, []byte(`{"format":99}`))),
		"index":         ageIndex,
		"cluster":       inRecord("cluster", `{"format":99}`),
		"definitions":   inRecord("definitions", `{"version":99}`),
		"feed segment":  inFile("data/store/current/feeds/*/*.seg", ageMagic),
		"feed offsets":  inFile("data/store/current/feeds/*/*.off", ageMagic),
		"feed horizon":  inFile("data/store/current/feeds/*/*.dead", ageMagic),
		"lake marker":   inFile("data/lake/_freshet.json", ageMember("version")),
	} {
		t.Run(name, func(t *testing.T) {
			dir, _ := unpack(t, presentArchive)
			data := filepath.Join(dir, "data")
			expect.NoError(t, os.MkdirAll(filepath.Join(data, "cache/tail"), 0o700))
			age(t, dir)
			serve := []string{"serve", "--data", data, "--tls-local"}
			for _, listener := range process.ListenerFlags {
				serve = append(serve, "--"+listener, "127.0.0.1:0")
			}
			wantRefusedUntouched(t, dir, serve...)
			wantRefusedUntouched(t, dir, "check", "--data", data)
			wantRefusedUntouched(t, dir, "cluster", "recover", "--yes", "--data", data)
		})
	}
}

func TestNewerBackupIsRefusedUntouched(t *testing.T) {
	for name, age := range map[string]aging{"manifest": inFile("backup/manifest.json", ageMember("format")), "snapshot": ageSnapshot} {
		t.Run(name, func(t *testing.T) {
			dir, _ := unpack(t, presentArchive)
			age(t, dir)
			wantRefusedUntouched(t, dir, "restore", filepath.Join(dir, "backup"), "--data", filepath.Join(dir, "restored"))
		})
	}
}

func wantRefusedUntouched(t *testing.T, dir string, args ...string) {
	t.Helper()
	before := fingerprints(t, dir)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // for a node that starts after all
	defer cancel()
	command := binary.Command(ctx, nil, args...)
	_, err := process.Output(command)
	_, said, _ := strings.Cut(strings.ReplaceAll(fmt.Sprint(err), dir, ""), "exit status 1: ")
	if !strings.Contains(said, fmt.Sprint(newer)) || !regexp.MustCompile("newer|upgrade").MatchString(said) {
		t.Errorf("%s must exit with 1, and name the version and the way out: %v", args[0], err)
	}
	if changes := cmp.Diff(before, fingerprints(t, dir)); changes != "" {
		t.Errorf("%s touched the files:\n%s", args[0], changes)
	}
}

// fingerprints has every folder's name, and every file's content and time.
func fingerprints(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	expect.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if found[path] = "folder"; err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		expect.NoError(t, err)
		found[path] = fmt.Sprintf("%x %v", sha256.Sum256(read(t, path)), info.ModTime())
		return nil
	}))
	return found
}

// inFile changes the last file that matches, which is the last to be opened.
func inFile(pattern string, change func([]byte) []byte) aging {
	return func(t *testing.T, dir string) {
		paths := find(t, dir, pattern)
		path := paths[len(paths)-1]
		expect.NoError(t, os.WriteFile(path, change(read(t, path)), 0o600))
	}
}

func ageMagic(content []byte) []byte {
	content[7] = newer
	return content
}

func ageMember(name string) func([]byte) []byte {
	return func(content []byte) []byte {
		return regexp.MustCompile(`"`+name+`": ?\d+`).ReplaceAll(content, fmt.Appendf(nil, "%q:%d", name, newer))
	}
}

func checksum(salt uint32, content []byte) uint32 {
	return crc32.Update(salt, crc32.MakeTable(crc32.Castagnoli), content)
}

func ageRaftState(content []byte) []byte {
	for _, slot := range [][]byte{content, content[len(content)/2:]} {
		endian.LittleEndian.PutUint32(slot[12:], newer)
		endian.LittleEndian.PutUint32(slot[8:], checksum(0, slot[12:20+endian.LittleEndian.Uint32(slot[16:])]))
	}
	return content
}

func ageRaftSegment(content []byte) []byte {
	endian.LittleEndian.PutUint32(content[8:], newer)
	endian.LittleEndian.PutUint32(content[28:], checksum(0, content[:28]))
	return content
}

// inLog puts an envelope with one command in the place of the log's last entry.
func inLog(envelopeVersion byte, command []byte) aging {
	envelope := append([]byte{envelopeVersion}, make([]byte, 24)...)
	envelope = append(endian.AppendUvarint(envelope, uint64(len(command))), command...)
	return inFile("data/raft/*.log", func(content []byte) []byte {
		const headerSize = 32
		order, last := endian.LittleEndian, 0
		for at := headerSize; at < len(content) && order.Uint64(content[at+16:]) != 0; at += headerSize + (int(order.Uint32(content[at+8:]))+7)&^7 {
			last = at
		}
		record := content[last : last+headerSize]
		order.PutUint32(record[4:], checksum(0, envelope))
		order.PutUint32(record[8:], uint32(len(envelope)))
		order.PutUint32(record, checksum(order.Uint32(content[12:]), record[4:]))
		return append(append(content[:last+headerSize], envelope...), make([]byte, 7)...)
	})
}

func ageIndex(t *testing.T, dir string) {
	db, err := bolt.Open(filepath.Join(dir, "data/store/current/index.db"), 0o600, nil)
	expect.NoError(t, err)
	expect.NoError(t, errors.Join(db.Update(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte("format")).Put([]byte("version"), fmt.Append(nil, newer))
	}), db.Close()))
}

func inRecord(name, value string) aging {
	return func(t *testing.T, dir string) {
		store, err := docstore.Open(filepath.Join(dir, "data/store"), docstore.Options{})
		expect.NoError(t, err)
		command := docstore.SetRecordCommand(name, store.View().Record(name), []byte(value))
		outcomes := store.Apply(store.AppliedIndex()+1, 0, [][]byte{command})
		expect.NoError(t, errors.Join(outcomes[0].(*docstore.Outcome).Err, store.Close()))
	}
}

func ageSnapshot(t *testing.T, dir string) {
	snapshot := filepath.Join(dir, "backup", backup.StoreName)
	digest := func(content []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(content)) }
	former := digest(read(t, snapshot))
	expect.NoError(t, os.WriteFile(snapshot, ageMagic(read(t, snapshot)), 0o600))
	inFile("backup/manifest.json", func(content []byte) []byte {
		var manifest backup.Manifest
		expect.NoError(t, json.Unmarshal(bytes.Replace(content, former, digest(read(t, snapshot)), 1), &manifest))
		manifest.Checksum = ""
		unsigned, err := json.Marshal(manifest)
		expect.NoError(t, err)
		manifest.Checksum = string(digest(unsigned))
		content, err = json.Marshal(manifest)
		expect.NoError(t, err)
		return content
	})(t, dir)
}
