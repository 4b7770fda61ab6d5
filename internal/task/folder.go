package task

import "github.com/howdah-mr/howdah/internal/coder"

// A folder combines the values that no table did. Those that hold pointers always
// wait as bytes until their run is sorted, which keeps them within the budget and
// apart from the user's memory.
type folder[K, V any] struct {
	*program[K, V]
	sum, next V
	arena     coder.Arena
	encoded   []byte
}

func (f *folder[K, V]) Fold(key, value []byte, first bool) (err error) {
	if first {
		return f.values.Decode(value, &f.sum, &f.arena)
	}
	defer f.blame(key, &err)
	if err = f.values.Decode(value, &f.next, &f.arena); err == nil {
		f.sum = f.job.Combine(f.sum, f.next)
	}
	return err
}

func (f *folder[K, V]) Result() (_ []byte, err error) {
	f.encoded, err = f.values.Append(f.encoded[:0], &f.sum)
	return f.encoded, err
}
