package plan

import "slices"

// FanIn is the number of files of one tier that are merged together.
const FanIn = 6

// Sizes of lake files, in Parquet bytes.
const (
	smallestBytes = 160 << 10 // the top of the first tier
	adoptedBytes  = 1 << 20   // a tail file of this size enters the lake as it is
	fullBytes     = 32 << 20  // a file of this size is no longer merged for its size
	groupBytes    = 128 << 20
)

// groupRows bounds one rewrite, which may hold a sort key for each row.
const groupRows = 1 << 20

// File is what planning knows of a data file.
type File struct {
	Rows, Deleted, Bytes int64
	// SortedRows counts the rows that were put in clustering order together with the file's; 0 if they were not.
	SortedRows int64

	Local       bool // a tail file, not yet in the lake
	Stale       bool // some column no longer reads right
	OldLayout   bool // it lacks some of the current columns
	Unarranged  bool // it was not written under the current clustering and Bloom filter settings
	MustRewrite bool // it holds rows that a deletion vector must not hide, or is not in the form that the lake takes
}

func (f File) liveRows() int64 { return f.Rows - f.Deleted }

// LiveBytes estimates the size of the rows that are not deleted.
func (f File) LiveBytes() int64 {
	return int64(float64(f.Bytes) * float64(f.liveRows()) / float64(max(f.Rows, 1)))
}

// tier is 0 for sizes up to floor, and one more for each factor of FanIn above it.
func tier(size, floor int64) int {
	n := 0
	for ; size > floor; floor *= FanIn {
		n++
	}
	return n
}

// Commit returns the groups of files that a sync must rewrite, as indexes into files. All other files enter the lake,
// or stay there, as they are.
func Commit(files []File) [][]int {
	var rewritten, small []int
	for i, f := range files {
		switch {
		case f.Stale || f.MustRewrite:
			rewritten = append(rewritten, i)
		case f.Local && f.Bytes < adoptedBytes:
			small = append(small, i)
		}
	}
	if len(small) > 1 || len(rewritten) > 0 {
		rewritten = append(rewritten, small...)
		slices.Sort(rewritten)
	}
	return pack(files, rewritten)
}

func pack(files []File, chosen []int) [][]int { return packUpTo(files, chosen, groupBytes, groupRows) }

// packUpTo splits the chosen files, in order, into groups of bounded size.
func packUpTo(files []File, chosen []int, maxBytes, maxRows int64) [][]int {
	var groups [][]int
	var bytes, rows int64
	for _, i := range chosen {
		bytes += files[i].LiveBytes()
		rows += files[i].liveRows()
		if len(groups) == 0 || bytes > maxBytes || rows > maxRows {
			groups = append(groups, nil)
			bytes, rows = files[i].LiveBytes(), files[i].liveRows()
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], i)
	}
	return groups
}

// Scope says how much a compaction takes on.
type Scope int

// Each scope includes the ones before it.
const (
	Routine  Scope = iota // full tiers and mostly deleted files
	Settled               // files of an old layout, unarranged files above the first tier, and sorted runs that overlap
	Thorough              // unarranged files of any size
)

// Compaction returns the next files to rewrite together, as indexes into files, or nil if the table is in good shape.
func Compaction(files []File, scope Scope) []int {
	var tiers [][]int
	var worn []int
	for i, f := range files {
		t := tier(f.LiveBytes(), smallestBytes)
		if !f.full() {
			for len(tiers) <= t {
				tiers = append(tiers, nil)
			}
			tiers[t] = append(tiers[t], i)
		}
		// Deleted rows in the first tier cost too little to be worth a commit of their own.
		mostlyDeleted := f.Deleted*2 > f.Rows && (f.Bytes > smallestBytes || scope == Thorough)
		outdated := scope >= Settled && (f.OldLayout || f.Unarranged && (t > 0 || scope == Thorough))
		if mostlyDeleted || outdated {
			worn = append(worn, i)
		}
	}
	for _, members := range tiers {
		if len(members) >= FanIn {
			for _, group := range pack(files, members) {
				if len(group) > 1 {
					return group
				}
			}
		}
	}
	if len(worn) > 0 {
		return pack(files, worn)[0]
	}
	if scope >= Settled {
		return shortRuns(files)
	}
	return nil
}

// Sizes of tail segments.
const (
	tinyChanges   = 16       // shredding this many again costs less than a query pays for another file
	absorbedBytes = 16 << 20 // bounds the delay that merging adds to one query
	tinyBytes     = 64 << 10
)

// Segment is a run of changes in the tail.
type Segment struct {
	Changes, Bytes int64
}

// Absorb returns how many of the tail's last segments to shred again into one file together with next.
func Absorb(tail []Segment, next Segment) int {
	kept := len(tail)
	var absorbed int64
	for kept > 0 {
		last := tail[kept-1]
		level := tier(next.Changes, tinyChanges)
		run := 0
		for run < kept && tier(tail[kept-1-run].Changes, tinyChanges) == level {
			run++
		}
		switch {
		case tier(last.Changes, tinyChanges) < level:
			run = 1
		case last.Changes+next.Changes <= tinyChanges && last.Bytes+next.Bytes <= tinyBytes:
			run = 1
		case run+1 < FanIn:
			return len(tail) - kept
		}
		for _, s := range tail[kept-run : kept] {
			absorbed += s.Bytes
			next.Changes += s.Changes
			next.Bytes += s.Bytes
		}
		if absorbed > absorbedBytes {
			break
		}
		kept -= run
	}
	return len(tail) - kept
}
