// Package docs_test keeps the README and the pages in this folder true to the code.
package docs_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A page is a Markdown file, divided into its fenced blocks and the rest.
type page struct {
	prose  string
	fences []fence
}

type fence struct {
	language, text string
	line           int // of the text's start
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pagePaths() []string {
	return slices.Concat(must(filepath.Glob("../*.md")), must(filepath.Glob("*.md")))
}

func readPage(path string) (p page) {
	var open *fence
	for i, line := range strings.Split(string(must(os.ReadFile(path))), "\n") {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && open == nil:
			open = &fence{language: language, line: i + 2}
		case isFence:
			p.fences, open = append(p.fences, *open), nil
		case open != nil:
			open.text += line + "\n"
		default:
			p.prose += line + "\n"
		}
	}
	return p
}

var packageClause = regexp.MustCompile(`(?m)^\s*package \w+$`)

func (f fence) isWholeFile() bool { return f.language == "go" && packageClause.MatchString(f.text) }

func goCommand(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = ".."
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, output)
	}
}

func writeTemp(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWholeFilesCompile(t *testing.T) {
	// An overlay makes each file a package of the module, with nothing written to it.
	overlay := map[string]string{}
	var packages []string
	for _, path := range pagePaths() {
		for _, f := range readPage(path).fences {
			if f.isWholeFile() {
				dir := must(filepath.Abs(fmt.Sprint("fence", len(packages))))
				source := fmt.Appendf(nil, "//line %s:%d\n%s", must(filepath.Abs(path)), f.line, f.text)
				overlay[filepath.Join(dir, "main.go")], packages = writeTemp(t, source), append(packages, dir)
			}
		}
	}
	if len(packages) == 0 {
		t.Fatal("no page has a whole Go file")
	}
	overlayFile := writeTemp(t, must(json.Marshal(map[string]any{"Replace": overlay})))
	goCommand(t, append([]string{"build", "-buildvcs=false", "-o", os.DevNull, "-overlay", overlayFile}, packages...)...)
}

// unindented returns text with each line trimmed, and a line break on either side of it.
func unindented(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("\n" + strings.TrimSpace(line))
	}
	return b.String() + "\n"
}

func TestExcerptsAreVerbatim(t *testing.T) {
	var sources []string
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == ".git"):
			return fs.SkipDir
		case filepath.Ext(path) == ".go":
			sources = append(sources, unindented(string(must(os.ReadFile(path)))))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pagePaths() {
		for _, f := range readPage(path).fences {
			excerpt := unindented(f.text)
			holdsIt := func(source string) bool { return strings.Contains(source, excerpt) }
			if f.language == "go" && !f.isWholeFile() && !slices.ContainsFunc(sources, holdsIt) {
				t.Errorf("%s:%d: no Go file has these lines:\n%s", path, f.line, f.text)
			}
		}
	}
}

var (
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns the names that GitHub gives to a page's headings.
func anchors(p page) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksResolve(t *testing.T) {
	for _, path := range pagePaths() {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(readPage(path).prose, ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			target := path
			file, anchor, _ := strings.Cut(match[1], "#")
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && filepath.Ext(target) == ".md" && !slices.Contains(anchors(readPage(target)), anchor) {
				t.Errorf("%s: %s has no heading for #%s", path, target, anchor)
			}
		}
	}
}

// TestTutorial runs the tutorial's commands in one shell, and compares what they print.
func TestTutorial(t *testing.T) {
	var script, want string
	for _, f := range readPage("tutorial.md").fences {
		if f.language != "console" {
			continue
		}
		for line := range strings.Lines(f.text) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				script += command
			} else {
				want += line
			}
		}
	}
	bin := t.TempDir()
	goCommand(t, "build", "-buildvcs=false", "-o", bin, "./cmd/howdah", "./examples/trace", "./examples/wordcount")
	shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
	shell.Dir = t.TempDir()
	shell.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "LC_ALL=C"}
	got, err := shell.CombinedOutput()

	// A blank line at the end of a command's output is not worth showing.
	tidy := func(text string) string { return strings.ReplaceAll(text, "\n\n", "\n") }
	if err != nil || want == "" || tidy(string(got)) != tidy(want) {
		t.Errorf("the commands (error: %v) print\n%s\nbut the tutorial has\n%s", err, got, want)
	}
}
