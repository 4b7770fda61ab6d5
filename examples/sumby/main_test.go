package main

import (
	"strings"
	"testing"

	"github.com/howdah-mr/howdah/examples/internal/allocs"
	"github.com/howdah-mr/howdah/howdahtest"
)

func TestSumBy(t *testing.T) {
	// With a byte order mark, CRLF, blank rows and no last line break.
	file := howdahtest.File("\ufeffbo\tx\t5\r\nal\t7\r\n\r\n\t\t\r\nbo\t9\t9\t-2\r\n\t4\r\nbo\t40")
	got := howdahtest.Run[string, int](t, sumBy, file)
	if want := "\t4\nal\t7\nbo\t43\n"; got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
}

func TestOverflow(t *testing.T) {
	err := howdahtest.RunError(t, sumBy, howdahtest.Lines("a\t9223372036854775807", "a\t1"))
	if !strings.Contains(err.Error(), "overflows") {
		t.Errorf("got %v", err)
	}
}

func TestBadLines(t *testing.T) {
	for _, line := range []string{"7", "a,7", "a\t", "a\t1.5", "user\tbytes", "a\t9223372036854775808"} {
		err := howdahtest.RunError(t, sumBy, howdahtest.Lines("a\t1", line))
		if !strings.Contains(err.Error(), "offset 4: want") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) { allocs.Check(t, sumBy) }
