package lines

import (
	"bytes"
	"math/bits"

	"github.com/howdah-mr/howdah/internal/scan"
)

// chunkSize is how many bytes are searched at a time.
const chunkSize = 2048

// MaxDelimiter is the length of the longest delimiter that is found in linear
// time. Callers refuse a longer one.
const MaxDelimiter = 1024

// A finder lists the terminators of one chunk. Finding and cutting are separate
// loops so that neither has a branch that depends on a line's length.
type finder struct {
	delimiter []byte
	scanned   int // no unlisted terminator starts before this index

	chunk       int // the index that ends count from
	next, found int // ends[next:found] are yet to be used
	hasCR       bool
	ends        [chunkSize + 4]uint16
}

// width is the length of a terminator, counting CRLF as CR.
func (f *finder) width() int { return max(1, len(f.delimiter)) }

// find searches the next chunk of buf, and reports whether there was one.
func (f *finder) find(buf []byte, atEnd bool) bool {
	limit := len(buf) - f.width() + 1
	if len(f.delimiter) == 0 && !atEnd && limit > 0 && buf[limit-1] == '\r' {
		limit-- // an LF may follow
	}
	if f.scanned >= limit {
		return false
	}
	size := min(limit-f.scanned, chunkSize)
	f.chunk, f.next = f.scanned, 0
	if len(f.delimiter) == 0 {
		f.findNewlines(buf[f.chunk : f.chunk+size])
		f.scanned += size
	} else {
		f.scanned += max(size, f.findDelimiters(buf[f.chunk:f.chunk+size+f.width()-1]))
	}
	return true
}

// findNewlines lists every LF and CR. It stores positions two or four at a time
// whether or not a mask has that many, and lets later ones overwrite the excess.
func (f *finder) findNewlines(chunk []byte) {
	var storage [chunkSize / 64]uint64
	masks := storage[:(len(chunk)+63)/64]
	scan.LineEnds(chunk, masks)
	f.hasCR = bytes.IndexByte(chunk, '\r') >= 0

	var union uint64
	for _, mask := range masks {
		union |= mask
	}
	n := 0
	if union == 0 { // inside a long line
		masks = nil
	}
	for i, mask := range masks {
		at, stop := uint16(i*64), n+bits.OnesCount64(mask)
		two := (*[2]uint16)(f.ends[n:])
		two[0], mask = lowest(at, mask)
		two[1], mask = lowest(at, mask)
		for n += 2; mask != 0; n += 4 {
			four := (*[4]uint16)(f.ends[n:])
			four[0], mask = lowest(at, mask)
			four[1], mask = lowest(at, mask)
			four[2], mask = lowest(at, mask)
			four[3], mask = lowest(at, mask)
		}
		n = stop
	}
	f.found = n
}

// lowest returns the position of mask's lowest bit, and mask without it.
func lowest(at uint16, mask uint64) (uint16, uint64) {
	return at + uint16(bits.TrailingZeros64(mask|1<<63)), mask & (mask - 1)
}

// findDelimiters lists the delimiters in chunk, and returns where the last ends.
func (f *finder) findDelimiters(chunk []byte) (end int) {
	for f.found = 0; ; f.found++ {
		i := bytes.Index(chunk[end:], f.delimiter)
		if i < 0 {
			return end
		}
		f.ends[f.found] = uint16(end + i)
		end += i + len(f.delimiter)
	}
}
