package main

import (
	"strings"
	"testing"

	"github.com/howdah-mr/howdah"
	"github.com/howdah-mr/howdah/howdahtest"
)

func TestMain(m *testing.M) {
	howdah.Serve(grep)
	m.Run()
}

func TestGrep(t *testing.T) {
	for text, want := range map[string]string{
		`\d$`:      "zebra 12\nant 3\nzebra 12\n",
		"t ":       "ant 3\n",
		"^ant$":    "",
		"4 f.rst$": "4 first\n",
	} {
		got := howdahtest.Run[string, howdah.None](t, grep,
			howdahtest.Lines("zebra 12", "no digits", "", "ant 3", "4 first", "zebra 12"),
			howdahtest.Param(pattern, text),
			howdahtest.InChildProcesses())
		if got.Text != want {
			t.Errorf("%s: got %q, want %q", text, got.Text, want)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for _, bad := range []string{"", "("} {
		err := howdahtest.RunError(t, grep, howdahtest.Lines("a"), howdahtest.Param(pattern, bad))
		if !strings.Contains(err.Error(), "-pattern") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}
