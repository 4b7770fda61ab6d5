package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-mr/howdah/storage"
	"github.com/howdah-mr/howdah/storage/internal/remote"
)

const (
	minPartSize = 5 << 20 // the least that S3 takes
	maxParts    = 10_000

	// partsInFlight is for the whole store, so that its memory is this many parts,
	// and one more for each open file.
	partsInFlight = 2

	copyPartSize   = 64 << 20
	copiesInFlight = 4 // for each file

	// markKey is metadata with a random value. When the answer to a write is lost,
	// it tells whether the object that is there now is ours.
	markKey = "Howdah-Write"
)

// partSize is small for the first 24 GiB of a file, to save memory, and then
// doubles often enough for 10,000 parts to hold nearly 5 TiB.
func partSize(index int) int {
	return minPartSize << (max(index-4500, 0) / 500)
}

func (s *store) putOptions(mark string) minio.PutObjectOptions {
	return minio.PutObjectOptions{
		UserMetadata:         map[string]string{markKey: mark},
		ServerSideEncryption: s.encryption,
		DisableContentSha256: true, // Content-MD5 guards the data at less cost
	}
}

// settle returns err, unless the write that it is about went through after all.
func (s *store) settle(ctx context.Context, url, mark string, err error) error {
	if err != nil {
		if object, headErr := s.head(ctx, key(url)); headErr == nil && object.UserMetadata[markKey] == mark {
			return nil
		}
	}
	return remote.PathError("write", url, err)
}

// splitID parts an Upload's ID into our mark and the server's own id.
func splitID(upload storage.Upload) (mark, id string) {
	mark, id, _ = strings.Cut(upload.ID, ":")
	return mark, id
}

func (s *store) StartUpload(ctx context.Context, url string) (storage.Upload, error) {
	upload, mark := storage.Upload{Path: url}, rand.Text()
	err := s.do(ctx, func() error {
		id, err := s.core.NewMultipartUpload(ctx, s.bucket, key(url), s.putOptions(mark))
		upload.ID = mark + ":" + id
		return err
	})
	return upload, remote.PathError("create", url, err)
}

func (s *store) CompleteUpload(ctx context.Context, upload storage.Upload) error {
	return s.complete(ctx, upload, minio.PutObjectOptions{})
}

func (s *store) complete(ctx context.Context, upload storage.Upload, options minio.PutObjectOptions) error {
	mark, id := splitID(upload)
	parts := make([]minio.CompletePart, len(upload.Parts))
	for i, etag := range upload.Parts {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: etag}
	}
	return s.settle(ctx, upload.Path, mark, s.do(ctx, func() error {
		_, err := s.core.CompleteMultipartUpload(ctx, s.bucket, key(upload.Path), id, parts, options)
		return err
	}))
}

func (s *store) AbortUpload(ctx context.Context, upload storage.Upload) error {
	_, id := splitID(upload)
	err := s.do(ctx, func() error { return s.core.AbortMultipartUpload(ctx, s.bucket, key(upload.Path), id) })
	if a, ok := errors.AsType[answer](err); ok && a.Code == minio.NoSuchUpload {
		return nil
	}
	return remote.PathError("abort the upload of", upload.Path, err)
}

func (s *store) Uploads(ctx context.Context, url string) (uploads []storage.Upload, err error) {
	err = s.do(ctx, func() error {
		uploads = nil
		for upload := range s.core.ListIncompleteUploads(ctx, s.bucket, key(url), true) {
			if upload.Err != nil {
				return upload.Err
			}
			if upload.Key == key(url) { // the server takes the key for a prefix
				uploads = append(uploads, storage.Upload{Path: url, ID: ":" + upload.UploadID})
			}
		}
		return ctx.Err()
	})
	return uploads, remote.PathError("list the uploads of", url, err)
}

// CopyToUpload has the server copy the data, which never passes through here.
func (s *store) CopyToUpload(ctx context.Context, upload *storage.Upload, from string) error {
	source, err := s.head(ctx, key(from))
	if err != nil {
		return remote.PathError("copy", from, err)
	}
	if source.Size == 0 {
		return s.WriteUpload(ctx, upload).Close()
	}
	_, id := splitID(*upload)
	unchanged := map[string]string{"x-amz-copy-source-if-match": `"` + version(source) + `"`}
	size := max(copyPartSize, source.Size/maxParts+1)
	upload.Parts = make([]string, (source.Size+size-1)/size)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copiesInFlight)
	for i := range upload.Parts {
		start := int64(i) * size
		length := min(size, source.Size-start)
		if length == source.Size {
			length = -1 // no range, which Amazon allows only in a file over 5 MB
		}
		group.Go(func() error {
			return s.do(ctx, func() error {
				part, err := s.core.CopyObjectPart(ctx, s.bucket, key(from), s.bucket, key(upload.Path), id, i+1, start, length, unchanged)
				if minio.ToErrorResponse(err).StatusCode == http.StatusPreconditionFailed {
					return storage.ErrChanged
				}
				if upload.Parts[i] = part.ETag; err == nil && part.ETag == "" {
					return io.ErrUnexpectedEOF // a copy can fail after its "200 OK"
				}
				return err
			})
		})
	}
	return remote.PathError("copy", from, group.Wait())
}
