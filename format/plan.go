package format

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-mr/howdah/conf"
	"github.com/howdah-mr/howdah/storage"
)

const (
	minSplitKey = "mapreduce.input.fileinputformat.split.minsize"
	maxSplitKey = "mapreduce.input.fileinputformat.split.maxsize"
	mapsKey     = "mapreduce.job.maps"

	// splitSlop lets a file's last split be this much larger than the others.
	splitSlop = 1.1

	// maxCuts bounds how many splits a plan may have beyond one for each file.
	maxCuts = 2_000_000

	// planningReads is how many files, or cuts of one, a planner looks into at once.
	planningReads = 8
)

// FileSplits cuts files into byte ranges by the rule of Hadoop's
// FileInputFormat. A stream, an empty file, and a file that splittable rejects
// each become one split. A nil splittable accepts every file.
//
// Unless the configuration sets a block size, a largest split or a number of
// maps, the split size is a 64th of the input, between 1 and 128 MiB.
func FileSplits(env *Env, files []storage.Info, splittable func(storage.Info) bool) ([]Split, error) {
	var total int64
	for _, file := range files {
		total += file.Size
	}
	rule, err := newSplitRule(env.Conf, total)
	if err != nil {
		return nil, err
	}
	sizes := make([]int64, len(files))
	var cuts int64
	for i, file := range files {
		if sizes[i], err = rule.size(file); err != nil {
			return nil, err
		}
		if file.Stream || !needsCut(file.Size, sizes[i]) || splittable != nil && !splittable(file) {
			sizes[i] = math.MaxInt64
		}
		if cuts += file.Size / sizes[i]; cuts > maxCuts {
			return nil, fmt.Errorf("%s: splits of %d bytes would make more than %d map tasks: raise %s or %s", file.Path, sizes[i], maxCuts, maxSplitKey, minSplitKey)
		}
	}
	splits := make([]Split, 0, int(cuts)+len(files))
	for i, file := range files {
		var start int64
		for ; needsCut(file.Size-start, sizes[i]); start += sizes[i] {
			splits = append(splits, Split{Info: file, Start: start, Length: sizes[i]})
		}
		splits = append(splits, Split{Info: file, Start: start, Length: file.Size - start})
	}
	return splits, nil
}

// settledSplits is [FileSplits] for a format whose readers need help at a cut.
// settle gets the splits of each file that has several. It may change them, and
// zeroes those that are to be dropped.
func settledSplits(env *Env, files []storage.Info, splittable func(storage.Info) bool, settle func(ofFile []Split) error) ([]Split, error) {
	splits, err := FileSplits(env, files, splittable)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(planningReads)
	for rest := splits; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Start > 0 {
			n++
		}
		if ofFile := rest[:n]; n > 1 {
			group.Go(func() error { return namingFile(ofFile[0].Path, settle(ofFile)) })
		}
		rest = rest[n:]
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(splits, func(s Split) bool { return s.Path == "" }), nil
}

func needsCut(remaining, splitSize int64) bool {
	return float64(remaining)/float64(splitSize) > splitSlop
}

// A splitRule chooses the split size: max(least, min(most, block size)).
type splitRule struct {
	conf        *conf.Configuration
	least, most int64
	share       int64            // the default size, or 0 if Hadoop's keys decide
	blockSizes  map[string]int64 // as configured, by URL scheme
}

func newSplitRule(c *conf.Configuration, total int64) (*splitRule, error) {
	r := &splitRule{conf: c, blockSizes: map[string]int64{}}
	var err error
	if r.least, err = c.Bytes(minSplitKey, 1); err != nil {
		return nil, err
	}
	r.least = max(r.least, 1)
	switch {
	case c.Has(mapsKey): // the old API, which ignores the largest size
		maps, err := c.Int64(mapsKey, 1)
		if err != nil {
			return nil, err
		}
		if maps < 0 {
			return nil, c.Invalid(mapsKey, "a number of map tasks")
		}
		r.most = total / max(maps, 1)
	case c.Has(maxSplitKey):
		if r.most, err = positiveSize(c, maxSplitKey); err != nil {
			return nil, err
		}
	default:
		r.most = math.MaxInt64
		r.share = min(max((total+63)/64, 1<<20), 128<<20)
	}
	return r, nil
}

func (r *splitRule) size(file storage.Info) (int64, error) {
	scheme, _, _ := storage.SplitURL(file.Path)
	block, seen := r.blockSizes[scheme]
	if !seen {
		if key := blockSizeKey(scheme); r.conf.Has(key) {
			var err error
			if block, err = positiveSize(r.conf, key); err != nil {
				return 0, err
			}
		}
		r.blockSizes[scheme] = block
	}
	switch {
	case block == 0 && r.share > 0:
		block = r.share
	case file.BlockSize > 0:
		block = file.BlockSize
	case block == 0:
		block = 32 << 20 // Hadoop's, on local disk and on S3
	}
	return max(r.least, min(r.most, block)), nil
}

func blockSizeKey(scheme string) string {
	switch scheme {
	case "hdfs":
		return "dfs.blocksize"
	case "s3", "s3a":
		return "fs.s3a.block.size"
	}
	return "fs.local.block.size"
}

func positiveSize(c *conf.Configuration, key string) (int64, error) {
	size, err := c.Bytes(key, 0)
	if err == nil && size <= 0 {
		err = c.Invalid(key, "a size of at least one byte")
	}
	return size, err
}
