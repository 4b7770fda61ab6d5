package task

import (
	"context"
	"sync"

	"github.com/howdah-mr/howdah/internal/monitor"
	"github.com/howdah-mr/howdah/internal/shuffle"
)

const (
	minRange   = 256 << 10
	cacheRange = 4 << 20
)

// A reduceWorker reduces one goroutine's key ranges.
type reduceWorker interface {
	seek(r shuffle.Range)
	run(t *Context) error // reduces what the range has of partition t.number
	close()
}

// A segment is what one range has of one partition: a piece of a part.
type segment struct {
	out   *joiner
	piece int
}

// Reduce reduces the partitions from first to last, and writes a part for each.
func (p *Process) Reduce(ctx context.Context, first, last int) error {
	if shuffle.Excess(p.runs, p.budget.read) > 0 {
		p.host.Monitor.StartPhase(monitor.Merge, 0)
	}
	if err := p.compact(ctx); err != nil {
		return err
	}
	bytes, _ := shuffle.Size(p.runs)
	if bytes > smallInput {
		p.expectGarbage()
	}
	p.host.Monitor.StartPhase(monitor.Reduce, bytes)
	p.host.Monitor.Count(monitor.ShuffleBytes, bytes)
	p.host.Monitor.Count(monitor.ReduceTasks, int64(last-first+1))

	ranges := p.cut(first, last, bytes)
	segments := p.segments(ranges)
	done := frontier{finished: make([]bool, len(ranges)+1)}
	err := p.work(ctx, len(ranges), func(ctx context.Context, w *worker, next func() (int, bool)) error {
		reducer, err := p.program.newReduceWorker(w)
		if err != nil {
			return err
		}
		defer reducer.close()
		for i, ok := next(); ok; i, ok = next() {
			err := p.retry(ctx, p.reduceAttempts, func(attempt int) error {
				return p.reduceRange(ctx, w, reducer, ranges[i], segments[i], attempt)
			})
			if err != nil {
				return err
			}
			if first, moved := done.finish(i); moved && first < len(ranges) {
				p.store.ReleaseBefore(p.runs, ranges[first])
			}
		}
		return nil
	})
	for i := 0; err != nil && i < len(segments); i++ {
		for _, s := range segments[i] {
			s.out.part.abort()
		}
	}
	return err
}

// A frontier tracks the first range that is not finished.
type frontier struct {
	mu       sync.Mutex
	finished []bool // ends with one that never is
	first    int
}

func (f *frontier) finish(i int) (first int, moved bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.finished[i], moved = true, i == f.first; f.finished[f.first]; {
		f.first++
	}
	return f.first, moved
}

func (p *Process) reduceRange(ctx context.Context, w *worker, reducer reduceWorker, r shuffle.Range, segments []segment, attempt int) error {
	if attempt > 0 { // then the range is one whole partition
		segments[0].out.part.abort()
		segments[0].out = newJoiner(p.queue, newPart(p, monitor.Reduce, r.First, 1), 1)
	}
	reducer.seek(r)
	for i, s := range segments {
		t := &Context{w: w, phase: monitor.Reduce, number: r.First + i, attempt: attempt}
		if err := t.write(ctx, s.out, s.piece, func() error { return reducer.run(t) }); err != nil {
			return err
		}
	}
	return nil
}

// cut divides the work into ranges that keep all workers busy, and whose output
// fits in the queue while they wait for their turn.
func (p *Process) cut(first, last int, bytes int64) (ranges []shuffle.Range) {
	if p.program.wholePartitions() || p.reduceAttempts > 1 {
		for partition := first; partition <= last; partition++ {
			ranges = append(ranges, p.store.Whole(partition, partition))
		}
		return ranges
	}
	size := p.host.Tuning.RangeSize
	if size == 0 {
		size = min(bytes/int64(8*p.budget.workers), int64(p.budget.queue/2), max(cacheRange, shuffle.LeastRange(p.runs)))
		size = max(size, minRange)
	}
	return p.store.Cut(p.runs, p.store.Whole(first, last), size)
}

// segments tells each range where its output goes.
func (p *Process) segments(ranges []shuffle.Range) [][]segment {
	pieces := map[int]int{}
	for _, r := range ranges {
		for partition := r.First; partition <= r.Last; partition++ {
			pieces[partition]++
		}
	}
	all := make([][]segment, len(ranges))
	next, previous := segment{out: p.stdout}, -1
	for i, r := range ranges {
		for partition := r.First; partition <= r.Last; partition++ {
			if n := pieces[partition]; partition != previous && p.stdout == nil {
				next = segment{out: newJoiner(p.queue, newPart(p, monitor.Reduce, partition, n), n)}
			}
			all[i] = append(all[i], next)
			next.piece, previous = next.piece+1, partition
		}
	}
	return all
}

type reducing[K, V any] struct {
	groups *Groups[K, V]
	reduce func(t *Context, groups *Groups[K, V]) (int64, error)
}

func (p *program[K, V]) newReduceWorker(w *worker) (reduceWorker, error) {
	reduce, err := p.job.Reduce.start(w, p.job.Reduce.format)
	if err != nil {
		return nil, err
	}
	bytes, records := shuffle.Size(w.p.runs)
	return &reducing[K, V]{reduce: reduce, groups: &Groups[K, V]{program: p, stream: stream{
		merger: w.p.store.NewMerger(w.p.runs, w.p.budget.read),
		prefix: w.p.store.Prefix(),
		onProgress: func(done int64) {
			w.p.host.Monitor.Advance(int64(1 + float64(done)*float64(bytes)/float64(max(records, 1))))
		},
	}}}, nil
}

func (r *reducing[K, V]) seek(rng shuffle.Range) { r.groups.seek(rng) }
func (r *reducing[K, V]) close()                 { r.groups.merger.Close() }

func (r *reducing[K, V]) run(t *Context) error {
	g := r.groups
	g.heaviest = g.heaviest[:0]
	var written int64
	err := g.visit(t, t.number, func() (err error) {
		written, err = r.reduce(t, g)
		return err
	})
	t.records.Store(g.size.Records)
	if err != nil || t.stopped.Load() {
		return err
	}
	g.reportProgress()
	t.count(monitor.ReduceInputGroups, g.groups)
	t.count(monitor.ReduceInputRecords, g.size.Records)
	t.count(monitor.ReduceOutputRecords, written)
	t.w.p.host.Monitor.AddPartition(t.number, g.size, g.heaviest)
	return nil
}
