package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/howdah-mr/howdah/bench/inputs"
)

const (
	// In the shapes, a peer is stopped at this multiple of the best peer's time,
	// but never so early that a small run would leave its query unchecked.
	stopFactor   = 1.5
	earliestStop = 2 * time.Second

	// A contestant quicker than this runs more often, since one run is mostly noise.
	briefSeconds = 0.05
	briefRuns    = 15
)

// A contest runs rows.
type contest struct {
	tools     *tools
	store     *inputs.Store
	ram, disk string // folders for this process alone
	runs      int
	peers     *regexp.Regexp
	machine   string

	// measured holds peers' times by command line, because rows that vary only
	// howdah's settings give the peers the same work.
	measured map[string]measurement
}

// An entry is a contestant's progress in a row.
type entry struct {
	contestant
	runs        []measurement
	commandLine string
	reused      bool
}

func (e *entry) wants(runs int) bool {
	switch {
	case len(e.runs) == 0:
		return true
	case e.reused || e.slow || e.runs[0].Stopped:
		return false
	case e.ours && e.runs[0].Wall < briefSeconds:
		runs = max(runs, briefRuns)
	}
	return len(e.runs) < runs
}

func (e *entry) summary() measurement {
	if e.reused {
		return e.runs[0]
	}
	return summarize(e.runs)
}

// run measures a row. Given an earlier result, it takes the peers' part from that.
func (c *contest) run(ctx context.Context, r row, earlier *result) (result, error) {
	r.howdah.ours = true
	entries := []*entry{{contestant: r.howdah}}
	for _, other := range r.others {
		if other.ours || earlier == nil && c.peers.MatchString(other.name) {
			entries = append(entries, &entry{contestant: other})
		}
	}
	if err := c.takeTurns(ctx, r, entries); err != nil {
		return result{}, err
	}

	outcome := result{Row: r.id(), Size: c.store.Megabytes, Machine: c.machine, Howdah: entries[0].summary(), Checked: r.howdah.verify != nil}
	for _, e := range entries[1:] {
		outcome.Others = append(outcome.Others, e.summary())
		if !e.ours && !e.runs[0].Stopped {
			c.measured[e.commandLine] = e.summary()
		}
	}
	var witnesses []measurement
	if earlier != nil {
		if earlier.Checked {
			witnesses = append(witnesses, measurement{Name: "its stored run", Digest: earlier.Howdah.Digest})
		}
		peers := slices.DeleteFunc(slices.Clone(earlier.Others), func(m measurement) bool { return m.Ours })
		outcome.Others, outcome.Tuning = append(outcome.Others, peers...), len(peers) > 0
	}
	for _, witness := range slices.Concat(outcome.Others, witnesses) {
		if witness.Digest == nil || outcome.Howdah.Digest == nil {
			continue
		}
		if err := r.compare(*outcome.Howdah.Digest, witness); err != nil {
			return result{}, err
		}
		outcome.Checked = true
	}
	return outcome, nil
}

func (r row) compare(got digest, other measurement) error {
	onePart := slices.ContainsFunc(r.others, func(c contestant) bool { return c.name == other.Name && c.onePart })
	if difference := got.difference(*other.Digest, r.anyOrder || onePart); difference != "" {
		return fmt.Errorf("the outputs of howdah and %s differ: %s", other.Name, difference)
	}
	if onePart && got.Descents > 0 {
		return errors.New("howdah's parts are not each in order")
	}
	return nil
}

// takeTurns runs the entries in rounds, so that a change in the machine's speed touches
// all alike. Those that run only once come afterwards.
func (c *contest) takeTurns(ctx context.Context, r row, entries []*entry) error {
	var limit time.Duration
	for _, slow := range []bool{false, true} {
		due := func(e *entry) bool { return e.slow == slow && e.wants(c.runs) }
		for slices.ContainsFunc(entries, due) {
			for _, e := range entries {
				if !due(e) {
					continue
				}
				first, stopAt := len(e.runs) == 0, time.Duration(0)
				if first && !e.ours && r.group == shapes {
					stopAt = limit
				}
				if err := c.runOnce(ctx, r, e, stopAt); err != nil {
					return fmt.Errorf("%s: %w", e.name, err)
				}
				if m := e.runs[0]; first && !e.ours && !m.Stopped {
					if behind := max(earliestStop, time.Duration(stopFactor*m.Wall*float64(time.Second))); limit == 0 || behind < limit {
						limit = behind
					}
				}
			}
		}
	}
	return nil
}

func (c *contest) runOnce(ctx context.Context, r row, e *entry, limit time.Duration) (err error) {
	t, err := c.newTrial(ctx, r, e.contestant)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.clean()) }()
	args := e.command(t)
	e.commandLine = strings.Join(slices.Concat([]string{e.name}, t.env, args), "\x00")
	if m, ok := c.measured[e.commandLine]; ok {
		e.runs, e.reused = []measurement{m}, true
		return nil
	}
	// Before every run, since some systems drop pages that were idle for seconds.
	if err := inputs.Warm(t.inputs); err != nil {
		return err
	}
	m, err := t.measure(e.contestant, args, limit)
	// Whoever runs after a pause may find memory cold. Checking in the last round gives
	// each contestant one such run: howdah its first, and the others their last.
	if e.runs = append(e.runs, m); err == nil && !m.Stopped && !e.wants(c.runs) {
		e.runs[0].Digest, err = t.check(e.contestant)
	}
	return err
}

func (c *contest) newTrial(ctx context.Context, r row, who contestant) (*trial, error) {
	t := &trial{
		ctx: ctx, tools: c.tools,
		output: filepath.Join(c.ram, "output"), ramTemp: filepath.Join(c.ram, "temp"), temp: filepath.Join(c.disk, "temp"),
	}
	wanted := who.inputs
	if wanted == nil {
		wanted = r.inputs
	}
	for _, in := range wanted {
		path, err := c.store.Path(ctx, in)
		if err != nil {
			return nil, err
		}
		t.inputs = append(t.inputs, path)
	}
	return t, errors.Join(os.Mkdir(t.ramTemp, 0o777), os.Mkdir(t.temp, 0o777))
}

// prepare makes a row's inputs and programs, and runs nothing.
func (c *contest) prepare(ctx context.Context, r row) error {
	log.Print("preparing ", r.id())
	for _, who := range append([]contestant{r.howdah}, r.others...) {
		if !who.ours && !c.peers.MatchString(who.name) {
			continue
		}
		t, err := c.newTrial(ctx, r, who)
		if err != nil {
			return err
		}
		who.command(t)
		if err := errors.Join(t.err, t.clean()); err != nil {
			return err
		}
	}
	return nil
}
