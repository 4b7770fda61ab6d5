package main

import (
	"strings"
	"testing"

	"github.com/howdah-mr/howdah/examples/internal/allocs"
	"github.com/howdah-mr/howdah/howdahtest"
)

func TestInvertedIndex(t *testing.T) {
	got := howdahtest.Run[string, []int](t, invertedIndex,
		howdahtest.Lines("10\tred fox red", "9\tred\then", "", "100\tfox", "7\t", "0\tre", "9\tfox red"))
	if want := "fox\t9,10,100\nhen\t9\nre\t0\nred\t9,10\n"; got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
}

func TestBadLines(t *testing.T) {
	for _, line := range []string{"2", "2 text", "doc\ttext", "\ttext"} {
		err := howdahtest.RunError(t, invertedIndex, howdahtest.Lines("1\ta", line))
		if !strings.Contains(err.Error(), "offset 4: want") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) { allocs.Check(t, invertedIndex) }
