package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// writeBackStep is how many bytes gather before the disk is asked to start on
// them, so that the final sync finds little left to do.
const writeBackStep = 8 << 20

// Create implements [FS].
func (Local) Create(_ context.Context, path string) (io.WriteCloser, error) {
	return createFile(path, true)
}

// CreateUnsynced implements [Syncer].
func (Local) CreateUnsynced(_ context.Context, path string) (io.WriteCloser, error) {
	return createFile(path, false)
}

func createFile(path string, durable bool) (io.WriteCloser, error) {
	path, err := LocalPath(path)
	if err != nil {
		return nil, err
	}
	const flags = unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL
	fd, err := openFD(path, flags)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(Dir(path), 0o777); err != nil {
			return nil, err
		}
		fd, err = openFD(path, flags)
	}
	if err != nil {
		return nil, err
	}
	return &fileWriter{file: os.NewFile(uintptr(fd), path), fd: fd, durable: durable}, nil
}

type fileWriter struct {
	file             *os.File
	fd               int
	durable          bool
	written, started int64 // bytes written, and those whose write-back has begun
}

func (w *fileWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if w.written += int64(n); err == nil && w.written-w.started >= writeBackStep {
		end := w.written &^ (1<<20 - 1) // a page that is still being filled would be written twice
		startWriteBack(w.fd, w.started, end-w.started)
		w.started = end
	}
	return n, err
}

func (w *fileWriter) Close() error {
	if !w.durable {
		return w.file.Close()
	}
	if err := errors.Join(w.file.Sync(), w.file.Close()); err != nil {
		return err
	}
	return Local{}.Sync(context.Background(), Dir(w.file.Name()))
}

// Sync implements [Syncer].
func (Local) Sync(_ context.Context, path string) error {
	path, err := LocalPath(path)
	if err != nil {
		return err
	}
	fd, err := openFD(path, unix.O_RDONLY)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), path)
	if err = file.Sync(); errors.Is(err, unix.EINVAL) {
		err = nil // this file system has no such thing as syncing a folder
	}
	return errors.Join(err, file.Close())
}
