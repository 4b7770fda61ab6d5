package task

import (
	"context"
	"slices"

	"github.com/howdah-mr/howdah/internal/monitor"
	"github.com/howdah-mr/howdah/internal/shuffle"
)

// smallInput is the size below which a job is over before tuning the heap pays.
const smallInput = 4 << 20

// A mapWorker runs one goroutine's map tasks. What they emit stays with it, so
// that it is combined and sorted across tasks.
type mapWorker interface {
	run(t *Context, input int) error
	publish() error                       // hands the output so far to the process
	share(all []mapWorker, nth int) error // trades output with the others, ahead of publish
	discard()                             // drops what is unpublished, and releases memory
}

// Map runs a map task for each split. The splits must be in order of Ordinal.
func (p *Process) Map(ctx context.Context, splits []Split) error {
	total := TotalLength(splits)
	streams := slices.ContainsFunc(splits, func(s Split) bool { return s.Stream })
	if total > smallInput || streams {
		p.expectGarbage()
	}
	if streams {
		total = 0
	}
	p.host.Monitor.StartPhase(monitor.Map, total)
	mappers := make([]mapWorker, min(len(splits), p.budget.workers))
	defer func() {
		for _, mapper := range mappers {
			if mapper != nil {
				mapper.discard()
			}
		}
	}()
	err := p.work(ctx, len(splits), func(ctx context.Context, w *worker, next func() (int, bool)) error {
		mapper, err := p.program.newMapWorker(w)
		if err != nil {
			return err
		}
		mappers[w.id] = mapper
		for i, ok := next(); ok; i, ok = next() {
			attempts := p.mapAttempts
			if splits[i].Stream {
				attempts = 1 // a second would miss what the first had read
			}
			err := p.retry(ctx, attempts, func(attempt int) error { return p.mapSplit(ctx, w, mapper, &splits[i], i, attempt) })
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.work(ctx, len(mappers), func(_ context.Context, w *worker, _ func() (int, bool)) error {
		if err := mappers[w.id].share(mappers, w.id); err != nil {
			return err
		}
		return mappers[w.id].publish()
	})
}

func (p *Process) mapSplit(ctx context.Context, w *worker, mapper mapWorker, split *Split, nth, attempt int) error {
	t := &Context{w: w, phase: monitor.Map, number: split.Ordinal, attempt: attempt, split: split.Split}
	out := p.stdout
	if out == nil || !p.program.MapOnly() {
		out, nth = newJoiner(p.queue, newPart(p, monitor.Map, split.Ordinal, 1), 1), 0
	}
	err := t.write(ctx, out, nth, func() error {
		if err := mapper.run(t, split.Input); err != nil {
			return err
		}
		t.count(monitor.MapTasks, 1)
		t.count(monitor.MapInputRecords, t.records.Load())
		t.count(monitor.BytesRead, t.bytesRead.Load())
		return nil
	})
	if err != nil {
		mapper.discard()
		if out != p.stdout {
			out.part.abort()
		}
		return err
	}
	if p.mapAttempts > 1 {
		// The worker's next attempt may fail, and must take only its own output with it.
		if err := mapper.publish(); err != nil {
			return permanent{err}
		}
		mapper.discard() // or each small task would go through a large, empty table
	}
	return nil
}

// mapping is the mapWorker of every kind of job.
type mapping[K, V any] struct {
	*program[K, V]
	p       *Process
	mappers []func(*Context, *Emitter[K, V]) error // by input, made on first use
	out     *Emitter[K, V]
	kept    *collector[K, V] // nil in a map-only job

	// With CombineGroups, out leads to pending, and the combiner's output to kept.
	pending  *collector[K, V]
	combined *Emitter[K, V]
}

func (p *program[K, V]) newMapWorker(w *worker) (_ mapWorker, err error) {
	m := &mapping[K, V]{program: p, p: w.p, mappers: make([]func(*Context, *Emitter[K, V]) error, len(p.job.Map.sources))}
	limit, tuning := w.p.budget.collect, w.p.host.Tuning
	switch {
	case p.MapOnly():
		m.out, err = newOutputEmitter[K, V](w, p.job.Reduce.format)
	case p.job.CombineGroups != nil:
		limit = max(limit-w.p.budget.read, limit/2) / 2
		m.kept, m.pending = newCollector(p, w.p, limit), newCollector(p, w.p, limit)
		m.out, m.combined = newEmitter(tuning, m.pending.add), newEmitter(tuning, m.kept.add)
	default:
		m.kept = newCollector(p, w.p, limit)
		m.out = newEmitter(tuning, m.kept.add)
	}
	return m, err
}

func (m *mapping[K, V]) run(t *Context, input int) error {
	if m.mappers[input] == nil {
		source := m.job.Map.sources[input]
		m.mappers[input] = source.start(source.format, nil)
	}
	if m.kept != nil {
		m.kept.sorter.Split = uint32(t.number)
	}
	m.out.start(t)
	if err := m.mappers[input](t, m.out); err != nil {
		return err
	}
	m.out.flush()
	t.count(monitor.MapOutputRecords, m.out.records)
	if m.kept != nil {
		t.count(monitor.MapOutputBytes, m.out.bytes)
	}
	if m.job.Combine != nil || m.pending != nil {
		t.count(monitor.CombineInputRecords, m.out.records)
	}
	if m.pending != nil && !t.stopped.Load() {
		return m.combineGroups(t)
	}
	return nil
}

// combineGroups passes each partition of the task's sorted output through the job's CombineGroups.
func (m *mapping[K, V]) combineGroups(t *Context) error {
	store := m.p.store
	runs, err := m.pending.finish()
	if err == nil {
		runs, err = store.Compact(t.ctx, runs, m.p.budget.read, 1)
	}
	if err != nil {
		return err
	}
	defer store.Free(runs)
	merger := store.NewMerger(runs, m.p.budget.read)
	defer merger.Close()
	groups := &Groups[K, V]{program: m.program, stream: stream{merger: merger, prefix: store.Prefix(), hurry: m.combined.hurry}}
	groups.seek([]shuffle.Range{{}}, nil)
	m.combined.start(t)
	for groups.more() && !t.stopped.Load() {
		err := groups.visit(t, groups.at, func() error { return m.job.CombineGroups(t, groups, m.combined) })
		if err != nil {
			return err
		}
	}
	m.combined.flush()
	return merger.Err()
}

func (m *mapping[K, V]) share(all []mapWorker, nth int) error {
	if m.kept == nil || m.kept.table == nil || len(all) == 1 {
		return nil
	}
	tables := make([]*shuffle.Table[V], len(all))
	for i, other := range all {
		tables[i] = other.(*mapping[K, V]).kept.table
	}
	return m.kept.drainShare(tables, nth)
}

func (m *mapping[K, V]) publish() error {
	if m.kept == nil {
		return nil
	}
	runs, err := m.kept.finish()
	if err != nil {
		return err
	}
	m.p.addRuns(runs...)
	bytes, records := shuffle.Size(runs)
	m.p.host.Monitor.Count(monitor.MaterializedBytes, bytes)
	if m.job.Combine != nil || m.pending != nil {
		m.p.host.Monitor.Count(monitor.CombineOutputRecords, records)
	}
	return nil
}

func (m *mapping[K, V]) discard() {
	for _, c := range []*collector[K, V]{m.kept, m.pending} {
		if c != nil {
			c.discard()
		}
	}
}
