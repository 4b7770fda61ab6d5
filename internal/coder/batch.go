package coder

import (
	"unsafe"

	"github.com/howdah-mr/howdah/internal/mem"
)

// batchBytes bounds the copy that a batch of values makes, but for its last item.
const batchBytes = 64 << 10

// A Batch holds the encodings of many keys or values. Its loops are not generic,
// so they are compiled here, where their calls can be inlined.
type Batch struct {
	// Items are valid until the Batch is used again, or the originals change.
	Items []string

	// Size is that of the items as Writables, or as they are if none matches.
	Size int

	// At is the index of the item that caused an error or a panic.
	At int

	buf   []byte // if it moves, earlier views keep the old one alive
	views []string
}

// items is a slice without its type.
type items struct {
	first unsafe.Pointer
	count int
}

func itemsOf[T any](s []T) items { return items{unsafe.Pointer(unsafe.SliceData(s)), len(s)} }

func (s items) strings() []string { return unsafe.Slice((*string)(s.first), s.count) }
func (s items) ints() []int64     { return unsafe.Slice((*int64)(s.first), s.count) }

// EncodeAll fills b with the encodings of keys.
func (c *Key[T]) EncodeAll(b *Batch, keys []T) error {
	return b.encodeKeys(&c.traits, c.ops, itemsOf(keys))
}

// EncodeSome fills b with the encodings of the first values, and of all unless they are long.
func (c *Value[T]) EncodeSome(b *Batch, values []T) error {
	return b.encodeValues(&c.traits, itemsOf(values))
}

func (b *Batch) encodeKeys(t *traits, ops []op, keys items) (err error) {
	if t.kind == kindString {
		b.set(t, keys.strings())
		return nil
	}
	buf, views := b.start(keys.count)
	if t.kind == kindInt64 {
		for i, key := range keys.ints() {
			start := len(buf)
			buf = appendInt(buf, key)
			views[i] = mem.String(buf[start:])
		}
	} else {
		for i := range views {
			start := len(buf)
			b.At = i
			if buf, err = t.appendKey(buf, ops, t.root.index(keys.first, i)); err != nil {
				return err
			}
			views[i] = mem.String(buf[start:])
		}
	}
	b.buf = buf
	b.set(t, views)
	return nil
}

func (b *Batch) encodeValues(t *traits, values items) (err error) {
	if t.kind == kindString {
		b.set(t, values.strings())
		return nil
	}
	buf, views := b.start(values.count)
	if t.kind == kindInt64 {
		for i, value := range values.ints() {
			start := len(buf)
			buf = appendVarint(buf, value)
			views[i] = mem.String(buf[start:])
		}
	} else {
		for i := range views {
			start := len(buf)
			b.At = i
			if buf, err = t.appendValue(buf, t.root.index(values.first, i)); err != nil {
				return err
			}
			if views[i] = mem.String(buf[start:]); len(buf) > batchBytes {
				views = views[:i+1]
				break
			}
		}
	}
	b.buf = buf
	b.set(t, views)
	return nil
}

func (b *Batch) start(count int) (buf []byte, views []string) {
	if len(b.views) < count {
		b.views = make([]string, count)
	}
	return b.buf[:0], b.views[:count]
}

func (b *Batch) set(t *traits, encoded []string) {
	b.Items = encoded
	if size, fixed := t.fixedWritableSize(); fixed {
		b.Size = size * len(encoded)
		return
	}
	size, lengths := 0, 0
	for _, item := range encoded {
		size, lengths = size+len(item), lengths|len(item)
	}
	if b.Size = size + len(encoded)*t.writableHeader(0); lengths >= shortText {
		for _, item := range encoded {
			b.Size += t.writableHeader(len(item)) - t.writableHeader(0)
		}
	}
}
