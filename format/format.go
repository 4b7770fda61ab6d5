// Package format turns files into records and records into files.
//
// A job names a format by its constructor, uncalled, and Go infers the types:
//
//	howdah.Map(format.Lines, mapper)
//	howdah.ReduceTo(reducer, format.JSONLines)
//
// A format of your own is a function that returns an [Input] or an [Output].
package format

import (
	"context"
	"io"

	"github.com/howdah-mr/howdah/conf"
	"github.com/howdah-mr/howdah/storage"
)

// Env is what a format may use of the running job.
type Env struct {
	Conf *conf.Configuration
	FS   storage.FS

	// MaxRecord is the size in bytes of the largest record that the memory
	// budget allows. A reader refuses a larger one before it allocates it.
	MaxRecord int

	// Workers is how many goroutines one file's compression may keep busy. It
	// must not change the bytes that are written.
	Workers int

	// Count adds n to a counter of the task.
	Count func(group, name string, n int64)
}

// NewEnv returns an Env for using a format outside a job. It discards counts.
func NewEnv(c *conf.Configuration, fs storage.FS) *Env {
	return &Env{Conf: c, FS: fs, MaxRecord: 1 << 30, Workers: 1, Count: func(string, string, int64) {}}
}

// A Split is the part of a file that one map task reads. It is plain data, and
// may be opened on another machine than the one that planned it.
type Split struct {
	storage.Info
	Start, Length int64
	Data          []byte // whatever else the format's planner has to tell its reader
}

// An Input plans splits and reads them. However the files are cut, the records
// of all splits, in order, must be those of one serial read.
type Input[K, V any] interface {
	// Splits cuts files into splits. The plan may depend on the files and the
	// configuration, but not on the machine.
	Splits(ctx context.Context, env *Env, files []storage.Info) ([]Split, error)

	// Open starts reading one split. Many splits are open at once.
	Open(ctx context.Context, env *Env, split Split) (Reader[K, V], error)
}

// A Record is a key and a value, with the position that errors will name.
type Record[K, V any] struct {
	Key    K
	Value  V
	Offset int64
}

// A Reader yields the records of one split.
type Reader[K, V any] interface {
	// Read stores the next records in batch and returns how many. As with
	// [io.Reader], it may return fewer than fit, and may return some together
	// with an error, which is [io.EOF] after the last. The job may keep the
	// records, so their memory must never be reused. A batch should hold no
	// more than about a megabyte, or else a single record.
	Read(batch []Record[K, V]) (int, error)

	io.Closer
}

// An Output writes records in two steps, so that one file can use all cores:
// records are encoded in parallel, and the encoded bytes are then joined in
// order and given to the file's writer.
type Output[K, V any] interface {
	// NewEncoder returns an encoder for the use of one goroutine. It is also
	// called before any input is read, to refuse a type or a setting early.
	NewEncoder(env *Env) (Encoder[K, V], error)

	// Extension returns what follows the part's name, such as ".gz" or "".
	Extension(env *Env) (string, error)

	// NewWriter returns the writer that adds a file's header, framing and
	// compression. Each Write holds whole encoded records; the file's bytes must
	// not depend on how they are grouped. Close flushes but does not close file.
	NewWriter(env *Env, file io.Writer) (io.WriteCloser, error)
}

// A Borrower is an [Output] whose encoders keep no key or value of type string once
// they return. They may then be lent strings whose memory is soon given back.
type Borrower interface{ BorrowsStrings() }

// An Encoder appends one record to dst. What it appends must depend on that
// record alone.
type Encoder[K, V any] func(dst []byte, key K, value V) ([]byte, error)
