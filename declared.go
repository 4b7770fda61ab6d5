package howdah

import (
	"flag"
	"slices"
	"sync"
)

// A declaration is a Param or a Cached file.
type declaration interface {
	flagName() string // empty if it has no flag
	addFlag(flags *flag.FlagSet, options *Options)
}

var declared struct {
	sync.Mutex
	all []declaration
}

func declare(d declaration) {
	declared.Lock()
	defer declared.Unlock()
	declared.all = append(declared.all, d)
}

func declarations() []declaration {
	declared.Lock()
	defer declared.Unlock()
	return slices.Clone(declared.all)
}
