package lake

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"

	"github.com/freshetdb/freshet/lake/internal/vector"
)

const (
	vectorPrefix, vectorSuffix = "deletion_vector_", ".bin"

	storedInline = "i"
	storedInFile = "u"

	maxInlineBytes = 256 // an inline vector is repeated in every checkpoint, and when its file is removed
)

// Vector is a file's deletion vector. Table.Deleted reads it.
type Vector struct {
	stored descriptor
	file   string // empty if inline
	rows   atomic.Pointer[roaring.Bitmap]
}

func (v *Vector) descriptor() *descriptor {
	if v == nil {
		return nil
	}
	return &v.stored
}

type descriptor struct {
	Storage     string `json:"storageType" parquet:"storageType"`
	Data        string `json:"pathOrInlineDv" parquet:"pathOrInlineDv"`
	Offset      int32  `json:"offset,omitempty" parquet:"offset,optional"`
	Size        int32  `json:"sizeInBytes" parquet:"sizeInBytes"`
	Cardinality int64  `json:"cardinality" parquet:"cardinality"`
}

func (d *descriptor) id() string {
	if d == nil {
		return ""
	}
	return d.Storage + d.Data + "@" + strconv.Itoa(int(d.Offset))
}

// fileName returns the file that holds the vector, if one does.
func (d *descriptor) fileName() (string, error) {
	if d == nil || d.Storage == storedInline {
		return "", nil
	}
	if d.Storage != storedInFile {
		return "", fmt.Errorf("unsupported storage type %q", d.Storage)
	}
	id, err := vector.DecodeZ85(d.Data, len(uuid.UUID{}))
	if err != nil {
		return "", err
	}
	return vectorFileName(uuid.UUID(id)), nil
}

func vectorFileName(id uuid.UUID) string { return vectorPrefix + id.String() + vectorSuffix }

// Deleted returns the numbers of the file's deleted rows, or nil if it has none. The bitmap is read once and then
// shared, by later snapshots too: do not change it.
func (t *Table) Deleted(ctx context.Context, f *File) (*roaring.Bitmap, error) {
	v := f.Vector
	if v == nil {
		return nil, nil
	}
	if rows := v.rows.Load(); rows != nil {
		return rows, nil
	}
	var frame []byte
	if v.file != "" {
		r, err := t.lake.store.Open(ctx, t.name(v.file), int64(v.stored.Offset))
		if err == nil {
			defer r.Close()
			frame, err = io.ReadAll(io.LimitReader(r, vector.FrameBytes(int(v.stored.Size))))
		}
		if err != nil {
			return nil, storageError("read", t.name(v.file), err)
		}
	}
	rows, err := v.stored.decode(frame, f.Rows())
	if err != nil {
		return nil, damaged(t.name(f.Path), fmt.Errorf("its deletion vector %s at offset %d: %w", v.file, v.stored.Offset, err))
	}
	v.rows.Store(rows)
	return rows, nil
}

// decode returns the vector in frame, or the inline one, after checking it against the log.
func (d *descriptor) decode(frame []byte, fileRows int64) (*roaring.Bitmap, error) {
	data, err := vector.Unframe(frame)
	if d.Storage == storedInline {
		data, err = vector.DecodeZ85(d.Data, int(d.Size))
	}
	if err != nil {
		return nil, err
	}
	rows, err := vector.Decode(data)
	if err != nil {
		return nil, err
	}
	if rows.IsEmpty() || int64(rows.GetCardinality()) != d.Cardinality || int64(rows.Maximum()) >= fileRows {
		return nil, fmt.Errorf("it does not name %d of the file's %d rows", d.Cardinality, fileRows)
	}
	return rows, nil
}

// vectorWriter collects the vectors of one commit. Those too large for the log share one file.
type vectorWriter struct {
	id      uuid.UUID
	content []byte
}

// add takes over rows.
func (w *vectorWriter) add(rows *roaring.Bitmap) (*Vector, error) {
	rows.RunOptimize()
	data, err := vector.Encode(rows)
	if err != nil {
		return nil, err
	}
	v := &Vector{stored: descriptor{Size: int32(len(data)), Cardinality: int64(rows.GetCardinality())}}
	v.rows.Store(rows)
	if len(data) <= maxInlineBytes {
		v.stored.Storage, v.stored.Data = storedInline, vector.EncodeZ85(data)
		return v, nil
	}
	var offset int
	w.content, offset = vector.AppendFrame(w.content, data)
	v.stored.Storage, v.stored.Data, v.stored.Offset = storedInFile, vector.EncodeZ85(w.id[:]), int32(offset)
	v.file = vectorFileName(w.id)
	return v, nil
}
