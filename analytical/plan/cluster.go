package plan

import "slices"

// A run is the rows that one rewrite put in clustering order. Its files do not overlap, so a filter reads about one
// file of each run: runs should be long, and cut into many files.
const (
	runBytes = 512 << 20
	runRows  = 4 << 20 // bounds the sort keys in memory
	runFiles = 16
	// runGrowth is how many times longer a run must become to be worth sorting again.
	runGrowth = 3

	// A sorted file of either size is no longer merged for its size.
	sortedFullBytes = 8 << 20
	sortedFullRows  = 1 << 17
)

func (f File) sorted() bool { return f.SortedRows > 0 && !f.Unarranged }

func (f File) full() bool {
	if f.sorted() {
		// The files of a run differ in size, and merging the smaller ones would only undo their order.
		return f.LiveBytes() >= sortedFullBytes || f.liveRows() >= sortedFullRows || f.SortedRows > f.Rows && f.Deleted*2 <= f.Rows
	}
	return f.LiveBytes() >= fullBytes || f.liveRows() >= groupRows/2
}

// ClusterRows returns the rows for each file when sorted rows of that total size are cut into files.
func ClusterRows(rows int, bytes int64) int {
	files := min(max(1, int(bytes/sortedFullBytes), rows/sortedFullRows), runFiles)
	return max(1, (rows+files-1)/files)
}

// shortRuns returns the files of runs that together make a much longer one, or nil.
func shortRuns(files []File) []int {
	var short []int
	for i, f := range files {
		if f.sorted() && f.full() && f.SortedRows < runRows/2 && f.SortedRows*(f.Bytes/f.Rows) < runBytes/2 {
			short = append(short, i)
		}
	}
	// Where the longest run is not yet worth sorting again, the others may be.
	for len(short) > 0 {
		var longest, rows int64
		group := packUpTo(files, short, runBytes, runRows)[0]
		for _, i := range group {
			longest, rows = max(longest, files[i].SortedRows), rows+files[i].liveRows()
		}
		if rows >= runGrowth*longest || len(group) < len(short) && rows > longest {
			return group
		}
		short = slices.DeleteFunc(short, func(i int) bool { return files[i].SortedRows == longest })
	}
	return nil
}
