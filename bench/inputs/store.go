// Package inputs makes the benchmark's input files from seeds, and keeps them.
package inputs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strconv"
)

// An Input is a recipe for a file or a folder of files. Stored files are found by
// name, so a recipe that changes needs a new one.
type Input struct {
	name   string
	create func(ctx context.Context, s *Store, path string) error
}

// A Store keeps the inputs of one size.
type Store struct {
	Folder    string
	Megabytes int
}

func (s *Store) bytes() int { return s.Megabytes * 1_000_000 }

// Path returns where an input is, and makes it first if need be.
func (s *Store) Path(ctx context.Context, in Input) (string, error) {
	return createOnce(filepath.Join(s.Folder, strconv.Itoa(s.Megabytes), in.name), func(path string) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return in.create(ctx, s, path)
	})
}

// createOnce has create make what is to be at path, which appears whole or not at all.
func createOnce(path string, create func(partial string) error) (string, error) {
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	log.Print("making ", path)
	partial := fmt.Sprintf("%s.partial-%d", path, os.Getpid())
	defer os.RemoveAll(partial)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	if err := create(partial); err != nil {
		return "", fmt.Errorf("making %s: %w", path, err)
	}
	// Otherwise the kernel would write the file out while a contestant is being timed.
	if err := syncFile(partial); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

func syncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Warm reads files and folders into the page cache.
func Warm(paths []string) error {
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			return copyFile(io.Discard, path)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// writeFile creates a file from what fill writes. The writer keeps its first error, so fill need not check.
func writeFile(path string, fill func(w *bufio.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	return errors.Join(fill(w), w.Flush(), file.Close())
}
