package main

import (
	"strings"
	"testing"

	"github.com/howdah-mr/howdah"
	"github.com/howdah-mr/howdah/examples/internal/allocs"
	"github.com/howdah-mr/howdah/howdahtest"
)

func TestMain(m *testing.M) {
	howdah.Serve(join)
	m.Run()
}

func TestJoin(t *testing.T) {
	users := howdahtest.Lines("bo\tSE", "al\tNZ\tignored", "", "idle\tFR", "bo\tNO").Named("users")
	log := howdahtest.Lines(
		"bo\t5\t/x\t200\t10",
		"al\t100\t/a\t200\t10",
		"stranger\t1\t/a\t404\t0",
		"al\t20\t/c\t200\t10",
		"",
		"al\t20\t/b",
		"al\t100\t/a\t304\t0",
	).Named("log")
	got := howdahtest.Run[string, visit](t, join, users, log, howdahtest.InChildProcesses())

	want := "al\tNZ\t20\t/b\nal\tNZ\t20\t/c\nal\tNZ\t100\t/a\nal\tNZ\t100\t/a\nbo\tNO\t5\t/x\nbo\tSE\t5\t/x\n"
	if got.Text != want {
		t.Errorf("got %q, want %q", got.Text, want)
	}
	if n := got.Counters["join"]["visits by unknown users"]; n != 1 {
		t.Errorf("got %d visits by unknown users, want 1", n)
	}
}

func TestBadLines(t *testing.T) {
	for _, c := range []struct{ user, visit, want string }{
		{"al,NZ", "al\t1\t/a", "a country"},
		{"al\tNZ", "al\t1", "a URL"},
		{"al\tNZ", "al\tnoon\t/a", "whole seconds"},
	} {
		err := howdahtest.RunError(t, join, howdahtest.Lines(c.user).Named("users"), howdahtest.Lines(c.visit).Named("log"))
		if !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

func TestNoAllocationPerRecord(t *testing.T) { allocs.Check(t, join, "users", "log") }
