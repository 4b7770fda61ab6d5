package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah-mr/howdah/examples/internal/allocs"
	"github.com/howdah-mr/howdah/howdahtest"
)

// Al pauses for 1800 seconds, which is just within a session, and then for 1801.
var visits = howdahtest.Lines("al\t4501\t/a\t200\t1", "bo\t950", "al\t2700", "", "al\t900", "al\t900")

func TestSessions(t *testing.T) {
	got := howdahtest.Run[string, session](t, sessions, visits)
	if want := "al\t900\t2700\t3\nal\t4501\t4501\t1\nbo\t950\t950\t1\n"; got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
}

func TestGap(t *testing.T) {
	got := howdahtest.Run[string, session](t, sessions, visits, howdahtest.Param(gap, time.Hour))
	want := []howdahtest.Pair[string, session]{
		{Key: "al", Value: session{Start: 900, End: 4501, Hits: 4}},
		{Key: "bo", Value: session{Start: 950, End: 950, Hits: 1}},
	}
	if !slices.Equal(got.Pairs, want) {
		t.Errorf("got %v, want %v", got.Pairs, want)
	}
	if err := howdahtest.RunError(t, sessions, visits, howdahtest.Param(gap, -time.Hour)); !strings.Contains(err.Error(), "cannot be negative") {
		t.Errorf("a negative gap: got %v", err)
	}
}

func TestBadLines(t *testing.T) {
	for _, line := range []string{"a", "a 1", "a\t-1", "a\t12:30"} {
		err := howdahtest.RunError(t, sessions, howdahtest.Lines("a\t1", line))
		if !strings.Contains(err.Error(), "offset 4: want") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) { allocs.Check(t, sessions) }
