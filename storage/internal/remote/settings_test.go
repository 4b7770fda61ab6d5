package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-mr/howdah/conf"
)

func TestSettingsFallBackOnTheSite(t *testing.T) {
	job := conf.New()
	job.Set("a", "job")
	dir := filepath.Join(t.TempDir(), "conf")
	t.Setenv("HADOOP_CONF_DIR", dir)
	if s := NewSettings(job); s.String("a") != "job" || s.Err != nil {
		t.Errorf("without the folder: %q, %v", s.String("a"), s.Err)
	}

	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	withSite := func(content string) *Settings {
		if err := os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte("<configuration>"+content+"</configuration>"), 0o600); err != nil {
			t.Fatal(err)
		}
		return NewSettings(job)
	}
	s := withSite(`<property name="a" value="site"/><property name="b" value="site"/>`)
	if a, b := s.String("a"), s.String("b"); a != "job" || b != "site" || s.Err != nil {
		t.Errorf("got %q and %q, %v", a, b, s.Err)
	}
	if s := withSite(`<include href="missing.xml"/>`); !strings.Contains(fmt.Sprint(s.Err), "missing.xml") {
		t.Errorf("with a missing include: %v", s.Err)
	}
}
