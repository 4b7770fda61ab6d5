package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/howdah-mr/howdah/storage"
)

// opener is for readers that open one file at several offsets.
func opener(ctx context.Context, env *Env, file storage.Info) func(offset, length int64) (io.ReadCloser, error) {
	return func(offset, length int64) (io.ReadCloser, error) { return env.FS.Open(ctx, file, offset, length) }
}

// layers are readers on top of each other, the outermost first.
type layers []io.Closer

func (l layers) Close() error {
	var first error
	for _, layer := range l {
		if err := layer.Close(); first == nil {
			first = err
		}
	}
	return first
}

// namingFile adds the path to an error that lacks it.
func namingFile(path string, err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // only a bare EOF is a clean end
		return err
	}
	if _, named := errors.AsType[*fs.PathError](err); named {
		return err
	}
	if path == storage.Stdio {
		path = "standard input"
	}
	return fmt.Errorf("%s: %w", path, err)
}

// namingRecord is [namingFile] for an error in the record at offset.
func namingRecord(path string, offset int64, err error) error {
	if err == io.EOF { //nolint:errorlint // as above
		return err
	}
	return namingFile(path, fmt.Errorf("offset %d: %w", offset, err))
}
