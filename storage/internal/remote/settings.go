package remote

import (
	"errors"
	"io/fs"
	"os"

	"github.com/howdah-mr/howdah/conf"
)

// Settings are the job's configuration over the files of HADOOP_CONF_DIR. The
// first error sticks in Err, so that a caller can read many and check once.
type Settings struct {
	Err       error
	job, site *conf.Configuration
}

// NewSettings reads HADOOP_CONF_DIR. A cluster's containers may inherit the name
// of a folder that they do not have, which is no error.
func NewSettings(job *conf.Configuration) *Settings {
	s := &Settings{job: job, site: conf.New()}
	if _, err := os.Stat(os.Getenv("HADOOP_CONF_DIR")); !errors.Is(err, fs.ErrNotExist) {
		s.Err = s.site.AddDefaults()
	}
	return s
}

// setting reads the first of keys that is set.
func setting[T any](s *Settings, keys []string, def T, get func(*conf.Configuration, string) (T, error)) T {
	for _, key := range keys {
		for _, c := range []*conf.Configuration{s.job, s.site} {
			if !c.Has(key) {
				continue
			}
			value, err := get(c, key)
			if s.Err == nil {
				s.Err = err
			}
			return value
		}
	}
	return def
}

// String returns the value of the first of keys that is set, or "".
func (s *Settings) String(keys ...string) string {
	return setting(s, keys, "", func(c *conf.Configuration, key string) (string, error) { return c.String(key, "") })
}

// Strings returns a list that is separated by commas.
func (s *Settings) Strings(key string) []string {
	return setting(s, []string{key}, nil, (*conf.Configuration).Strings)
}

// Bool returns the value of the first of keys that is set, or def.
func (s *Settings) Bool(def bool, keys ...string) bool {
	return setting(s, keys, def, func(c *conf.Configuration, key string) (bool, error) { return c.Bool(key, def) })
}

// Bytes returns a size such as "128m", or def.
func (s *Settings) Bytes(def int64, key string) int64 {
	return setting(s, []string{key}, def, func(c *conf.Configuration, key string) (int64, error) { return c.Bytes(key, def) })
}
