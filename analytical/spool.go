package analytical

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"os"
	"slices"

	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/analytical/zorder"
)

// spool keeps rows in a local file, so that putting them in another order takes memory only for their keys.
// A row is its seq, its time and the length of its id, each in 8 bytes, then the id and the document.
type spool struct {
	scratch *scratch
	file    *os.File
	offsets []int64 // of each row, and of the end
}

const spoolHeaderBytes = 24

// newSpool stores the rows, and shows each to visit.
func (d *folder) newSpool(rows rowSource, visit func(shred.Row) error) (*spool, error) {
	file, err := d.scratch.create(".spool")
	if err != nil {
		return nil, err
	}
	s := &spool{scratch: d.scratch, file: file, offsets: []int64{0}}
	if err := s.fill(rows, visit); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *spool) fill(rows rowSource, visit func(shred.Row) error) error {
	out := bufio.NewWriterSize(s.file, 1<<20)
	var record []byte
	for row, err := range rows {
		if err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
		record = binary.LittleEndian.AppendUint64(record[:0], row.Seq)
		record = binary.LittleEndian.AppendUint64(record, uint64(row.Time))
		record = binary.LittleEndian.AppendUint64(record, uint64(len(row.ID)))
		record = append(append(record, row.ID...), row.Doc...)
		if _, err := out.Write(record); err != nil {
			return err
		}
		s.offsets = append(s.offsets, s.offsets[len(s.offsets)-1]+int64(len(record)))
	}
	return out.Flush()
}

func (s *spool) close() { s.scratch.discard(s.file) }

// rows yields the rows with the given numbers.
func (s *spool) rows(ctx context.Context, numbers []uint32) rowSource {
	return func(yield func(shred.Row, error) bool) {
		var record []byte
		for _, n := range numbers {
			size := int(s.offsets[n+1] - s.offsets[n])
			record = slices.Grow(record[:0], size)[:size]
			_, err := s.file.ReadAt(record, s.offsets[n])
			if err = cmp.Or(err, ctx.Err()); err != nil {
				yield(shred.Row{}, err)
				return
			}
			rest, idBytes := record[spoolHeaderBytes:], binary.LittleEndian.Uint64(record[16:])
			row := shred.Row{
				Seq: binary.LittleEndian.Uint64(record), Time: int64(binary.LittleEndian.Uint64(record[8:])),
				ID: rest[:idBytes], Doc: rest[idBytes:],
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}

// cluster spools rows, and returns their numbers in clustering order.
func (d *folder) cluster(rows rowSource, settings Settings) (*spool, []uint32, error) {
	paths, err := parsePaths(settings.ClusterBy)
	if err != nil {
		return nil, nil, err
	}
	sorter := zorder.New(paths)
	s, err := d.newSpool(rows, func(row shred.Row) error { return sorter.Add(row.Doc, row.Time) })
	if err != nil {
		return nil, nil, err
	}
	return s, sorter.Order(), nil
}

// sortedBySeq yields rows in order of seq.
func (d *folder) sortedBySeq(ctx context.Context, rows rowSource) rowSource {
	return func(yield func(shred.Row, error) bool) {
		var seqs []uint64
		var order []uint32
		s, err := d.newSpool(rows, func(row shred.Row) error {
			seqs, order = append(seqs, row.Seq), append(order, uint32(len(order)))
			return nil
		})
		if err != nil {
			yield(shred.Row{}, err)
			return
		}
		defer s.close()
		slices.SortFunc(order, func(a, b uint32) int { return cmp.Compare(seqs[a], seqs[b]) })
		s.rows(ctx, order)(yield)
	}
}
