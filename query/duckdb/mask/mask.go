package mask

/*
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

void duckdb_scalar_function_set_function(void *function, void (*body)(void *, void *, void *));
void duckdb_scalar_function_set_extra_info(void *function, void *info, void (*destroy)(void *));
void *duckdb_scalar_function_get_extra_info(void *info);
void duckdb_scalar_function_set_error(void *info, const char *message);
uint64_t duckdb_data_chunk_get_size(void *chunk);
void *duckdb_data_chunk_get_vector(void *chunk, uint64_t column);
void *duckdb_vector_get_data(void *vector);
void duckdb_vector_assign_string_element_len(void *vector, uint64_t row, const char *text, uint64_t length);

enum { slots = 1 << 18 };

// A mask is one array of words: the number of files n, then n+1 offsets into the array, between which lie the bits of
// each file. A set bit is a deleted row, and rows past a file's bits are live.
static void keepLive(void *info, void *input, void *output) {
	uint64_t length = duckdb_data_chunk_get_size(input);
	if (length == 0) return;
	uint64_t **masks = duckdb_scalar_function_get_extra_info(info);
	const uint64_t key = *(uint64_t *)duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 0));
	const uint64_t *files = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 1));
	const uint64_t *rows = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 2));
	const uint64_t *mask = key < slots ? masks[key] : NULL;
	bool *restrict live = duckdb_vector_get_data(output);
	for (uint64_t i = 0; i < length;) {
		const uint64_t file = files[i];
		if (mask == NULL || file >= mask[0]) {
			duckdb_scalar_function_set_error(info, "the mask was asked about an unknown file");
			return;
		}
		const uint64_t *bits = mask + mask[1 + file], words = mask[2 + file] - mask[1 + file];
		for (; i < length && files[i] == file; i++) {
			live[i] = rows[i] / 64 >= words || !(bits[rows[i] / 64] >> rows[i] % 64 & 1);
		}
	}
}

// A text is one word with its length, and then its bytes.
static void giveText(void *info, void *input, void *output) {
	uint64_t **texts = duckdb_scalar_function_get_extra_info(info);
	const uint64_t *keys = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 0));
	for (uint64_t i = 0; i < duckdb_data_chunk_get_size(input); i++) {
		const uint64_t *text = keys[i] < slots ? texts[keys[i]] : NULL;
		if (text == NULL) {
			duckdb_scalar_function_set_error(info, "a scan's list of files is missing");
			return;
		}
		duckdb_vector_assign_string_element_len(output, i, (const char *)(text + 1), text[0]);
	}
}

static void define(void *live, void *text, void *table) {
	duckdb_scalar_function_set_function(live, keepLive);
	duckdb_scalar_function_set_extra_info(live, table, free);
	duckdb_scalar_function_set_function(text, giveText);
	duckdb_scalar_function_set_extra_info(text, table, NULL);
}
*/
import "C"

import (
	"encoding/binary"
	"sync"
	"unsafe"

	"github.com/RoaringBitmap/roaring/v2"
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/internal/fault"
)

// Table holds the masks and texts of the scans now running in one instance, each under a key. It may be used
// concurrently, but a key belongs to whoever took it.
type Table struct {
	values []unsafe.Pointer // in C's memory

	mu    sync.Mutex
	taken int64
	free  []int64
}

// Define gives two functions their bodies: live, of a key, a file's index and a row's number, and text, of a key.
// The Table lives as long as they do.
func Define(live, text api.ScalarFunction) *Table {
	values := C.calloc(C.slots, C.size_t(unsafe.Sizeof(uintptr(0))))
	C.define(live.Ptr, text.Ptr, values)
	return &Table{values: unsafe.Slice((*unsafe.Pointer)(values), C.slots)}
}

// Take returns a key that nobody else has.
func (t *Table) Take() (key int64, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last := len(t.free) - 1; last >= 0 {
		key, t.free = t.free[last], t.free[:last]
		return key, nil
	}
	if t.taken == C.slots {
		return 0, fault.New(fault.Unavailable, "the running queries scan too many tables at once; run the query again")
	}
	t.taken++
	return t.taken - 1, nil
}

// Return gives back keys that hold nothing.
func (t *Table) Return(keys []int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.free = append(t.free, keys...)
}

// Set gives a key the deleted rows of each file, which are nil where there are none. That takes a bit for each row.
func (t *Table) Set(key int64, deleted []*roaring.Bitmap) {
	header := make([]uint64, 2, len(deleted)+2)
	header[0], header[1] = uint64(len(deleted)), uint64(cap(header))
	end := header[1]
	for _, rows := range deleted {
		if rows != nil {
			end += rows.DenseSize()
		}
		header = append(header, end)
	}
	t.values[key] = C.malloc(C.size_t(8 * end))
	words := unsafe.Slice((*uint64)(t.values[key]), end)
	clear(words[copy(words, header):])
	for i, rows := range deleted {
		if rows != nil {
			rows.WriteDenseTo(words[header[1+i]:header[2+i]])
		}
	}
}

// SetText gives a key a text.
func (t *Table) SetText(key int64, text string) {
	t.values[key] = C.CBytes(append(binary.NativeEndian.AppendUint64(nil, uint64(len(text))), text...))
}

// Clear frees what a key holds, once no scan uses it.
func (t *Table) Clear(key int64) {
	C.free(t.values[key])
	t.values[key] = nil
}
