package format

import (
	"context"
	"fmt"
	"math"

	"github.com/howdah-mr/howdah/internal/coder"
	"github.com/howdah-mr/howdah/internal/seqfile"
	"github.com/howdah-mr/howdah/storage"
)

// FromSequenceFile reads Hadoop SequenceFiles in any compression mode, split at
// their sync markers. K and V must suit the classes that a file declares: see
// [SequenceFile]. An integer type reads any integer class, as long as each number
// fits, and a float64 also reads FloatWritable.
func FromSequenceFile[K, V any]() Input[K, V] {
	return sequenceFileInput[K, V]{typedParser[K], typedParser[V]}
}

// SequenceFileMagicSize is how many bytes [IsSequenceFile] needs.
const SequenceFileMagicSize = seqfile.MagicSize

// IsSequenceFile reports whether head is the start of a SequenceFile.
func IsSequenceFile(head []byte) bool { return seqfile.HasMagic(head) }

// A wireParser sets *v from the value at the start of src, and returns the bytes
// that follow. It keeps no part of src.
type wireParser[T any] func(v *T, src []byte) (rest []byte, err error)

// parseAll sets *v from src, which is one whole value.
func (parse wireParser[T]) parseAll(v *T, src []byte) error {
	rest, err := parse(v, src)
	if err == nil && len(rest) > 0 {
		return fmt.Errorf("%d of its %d bytes were left unread: the file is corrupt, or its class has other fields", len(rest), len(src))
	}
	return err
}

// A sequenceFileInput holds what makes a parser for each class that a file declares.
type sequenceFileInput[K, V any] struct {
	keys   func(class string, arena *coder.Arena) (wireParser[K], error)
	values func(class string, arena *coder.Arena) (wireParser[V], error)
}

func (sequenceFileInput[K, V]) Splits(_ context.Context, env *Env, files []storage.Info) ([]Split, error) {
	return FileSplits(env, files, nil)
}

func (in sequenceFileInput[K, V]) Open(ctx context.Context, env *Env, split Split) (Reader[K, V], error) {
	end := split.Start + split.Length
	if split.Stream {
		end = math.MaxInt64
	}
	file, err := seqfile.Open(opener(ctx, env, split.Info), split.Start, end, env.MaxRecord)
	if err != nil {
		return nil, namingFile(split.Path, err)
	}
	r := &sequenceFileReader[K, V]{Reader: file, path: split.Path}
	arena := new(coder.Arena)
	if r.key, err = in.keys(file.Header.KeyClass, arena); err != nil {
		err = fmt.Errorf("keys: %w", err)
	} else if r.value, err = in.values(file.Header.ValueClass, arena); err != nil {
		err = fmt.Errorf("values: %w", err)
	}
	if err != nil {
		file.Close()
		return nil, namingFile(split.Path, err)
	}
	return r, nil
}

type sequenceFileReader[K, V any] struct {
	*seqfile.Reader
	path  string
	key   wireParser[K]
	value wireParser[V]
	err   error
}

func (r *sequenceFileReader[K, V]) Read(batch []Record[K, V]) (int, error) {
	const batchBytes = 1 << 20
	n := 0
	for total := 0; n < len(batch) && total < batchBytes && r.err == nil; {
		size, err := r.next(&batch[n])
		if err != nil {
			r.err = namingRecord(r.path, r.Offset(), err)
			break
		}
		n++
		total += size
	}
	return n, r.err
}

func (r *sequenceFileReader[K, V]) next(record *Record[K, V]) (size int, err error) {
	key, value, err := r.Next()
	if err != nil {
		return 0, err
	}
	*record = Record[K, V]{Offset: r.Offset()}
	if err := r.key.parseAll(&record.Key, key); err != nil {
		return 0, fmt.Errorf("a key of class %q: %w", r.Header.KeyClass, err)
	}
	if err := r.value.parseAll(&record.Value, value); err != nil {
		return 0, fmt.Errorf("a value of class %q: %w", r.Header.ValueClass, err)
	}
	return len(key) + len(value), nil
}
