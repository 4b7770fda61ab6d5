package conf

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func of(values map[string]string) *Configuration {
	c := New()
	for key, value := range values {
		c.Set(key, value)
	}
	return c
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// travel returns c as another process would receive it.
func travel(t *testing.T, c *Configuration) *Configuration {
	t.Helper()
	received := New()
	if err := received.UnmarshalBinary(must(c.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	return received
}

func expanded(t *testing.T, c *Configuration) map[string]string {
	t.Helper()
	values := map[string]string{}
	for _, key := range c.Keys() {
		values[key] = must(c.String(key, ""))
	}
	return values
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestFreezePinsTheEnvironment(t *testing.T) {
	t.Setenv("CONF_TEST_SET", "driver")
	c := of(map[string]string{"a": "${env.CONF_TEST_SET}", "b": "${env.CONF_TEST_UNSET:-default}", "c": "\xff\x00"})
	frozen := c.Freeze()
	c.Set("a", "changed later")
	t.Setenv("CONF_TEST_SET", "task")
	t.Setenv("CONF_TEST_UNSET", "task")

	want := map[string]string{"a": "driver", "b": "default", "c": "\xff\x00"}
	for _, c := range []*Configuration{frozen, travel(t, frozen), frozen.Clone(), travel(t, frozen).Clone().Freeze()} {
		if got := expanded(t, c); !maps.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFrozenCannotChange(t *testing.T) {
	for name, change := range map[string]func(*Configuration){
		"Set":     func(c *Configuration) { c.Set("a", "b") },
		"Unset":   func(c *Configuration) { c.Unset("a") },
		"AddFile": func(c *Configuration) { _ = c.AddFile("a.xml") },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			change(travel(t, New().Freeze()))
		})
	}
}

func TestFrozenGettersDoNotAllocate(t *testing.T) {
	c := of(map[string]string{"n": "${m}", "m": " 42", "mapred.output.compress": "true"}).Freeze()
	if n := testing.AllocsPerRun(10, func() {
		must(c.Int("n", 0))
		must(c.String("n", ""))
		must(c.Bool("mapred.output.compress", false))
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestNilReadsAsEmpty(t *testing.T) {
	var c *Configuration
	if c.Has("a") || must(c.Int("a", 3)) != 3 || len(c.Redacted())+len(travel(t, c).Keys())+len(c.Freeze().Keys()) != 0 {
		t.Error("a nil Configuration is not empty")
	}
}

func TestJavaUserProperties(t *testing.T) {
	t.Setenv("USER", "etl")
	c := of(map[string]string{"hadoop.tmp.dir": "/tmp/hadoop-${user.name}"})
	if got := must(c.String("hadoop.tmp.dir", "")); got != "/tmp/hadoop-etl" {
		t.Errorf("got %q", got)
	}
}

func TestExpansionThatMultipliesIsRefused(t *testing.T) {
	c := of(map[string]string{"k0": strings.Repeat("x", 1<<20)})
	for i := range 40 {
		c.Set(fmt.Sprint("k", i+1), fmt.Sprintf("${k%d}${k%d}", i, i))
	}
	_, _, err := c.Lookup("k40")
	wantError(t, err, "k40")
}

func TestSecretsStayHidden(t *testing.T) {
	const secret = "hunter2"
	t.Setenv("CONF_TEST_API_KEY", secret)
	hidden := map[string]string{
		"fs.s3a.secret.key":             secret,
		"fs.s3a.session.token":          secret,
		"fs.azure.account.key.store":    secret,
		"ssl.server.keystore.pass":      secret,
		"db.Password":                   secret,
		"service.apiKey":                secret,
		"direct":                        "x${db.Password}",
		"indirect":                      "${direct}",
		"from.env":                      "${env.CONF_TEST_API_KEY}",
		"url":                           "postgres://etl:" + secret + "@db/logs",
		"via.url":                       "${url}",
		"jdbc":                          "jdbc:mysql://db/logs?user=etl&password=" + secret,
		"mapreduce.map.env":             "LANG=C,GITHUB_TOKEN=" + secret,
		"mapreduce.map.java.opts":       "-Xmx1g -Ddb.password=" + secret,
		"fs.s3a.bucket.logs.access.key": secret,
	}
	public := map[string]string{
		"mapreduce.map.output.key.class": "Text",
		"wordcount.token.min":            "3",
		"fs.defaultFS":                   "hdfs://namenode:8020/a",
		"home":                           "hdfs://namenode:8020/user/etl@REALM",
		"passes":                         "2",
	}
	c := of(hidden)
	for key, value := range public {
		c.Set(key, value)
	}
	for _, c := range []*Configuration{c, travel(t, c.Freeze())} {
		shown := fmt.Sprintf("%v %+v %#v %s %q", c, c, c, c, c.Redacted())
		for key := range hidden {
			_, intErr := c.Int(key, 0)
			_, timeErr := c.Duration(key, 0, time.Second)
			wantError(t, intErr, key)
			shown += fmt.Sprint(intErr, timeErr)
		}
		if strings.Contains(shown, secret) {
			t.Errorf("the secret is in %s", shown)
		}
		for key, want := range public {
			if got := c.Redacted()[key]; got != want {
				t.Errorf("%s is shown as %q, want %q", key, got, want)
			}
		}
		_, err := c.Bool("passes", false)
		wantError(t, err, `passes is "2"`)
	}
}

func FuzzValue(f *testing.F) {
	for _, seed := range []string{"${b}", "${${b}}", "${env.A:-${a}}", "1.5g", "1h30m", "-0x1F", "a=b://c:d@e"} {
		f.Add(seed, "a")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		read := func(c *Configuration) string {
			return fmt.Sprintln(c.Lookup("a")) + fmt.Sprintln(c.Int("a", 0)) + fmt.Sprintln(c.Float("a", 0)) +
				fmt.Sprintln(c.Bytes("a", 0)) + fmt.Sprintln(c.Duration("a", 0, time.Second)) + fmt.Sprint(c)
		}
		c := of(map[string]string{"a": a, "b": b})
		if driver, task := read(c), read(travel(t, c.Freeze())); driver != task {
			t.Errorf("the driver reads %q, and a task %q", driver, task)
		}
	})
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add(must(of(map[string]string{"a": "${env.CONF_TEST_UNSET}", "b": ""}).Freeze().MarshalBinary()))
	f.Add([]byte("\x01\x00\x00\xff\xff\xff\xff\xff\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := New()
		if c.UnmarshalBinary(data) == nil && !bytes.Equal(must(c.MarshalBinary()), must(travel(t, c).MarshalBinary())) {
			t.Error("a second trip changes it")
		}
	})
}
