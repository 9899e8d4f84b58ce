package providertest

import (
	"flag"
	"fmt"
	"hash/fnv"
	"runtime/debug"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Property checks a property in a subtest, on inputs seeded by the subtest's name.
// The flags -rapid.seed and -rapid.checks, if given, win over that seed and over
// checks. It must not be called from parallel tests, since rapid reads only flags.
func Property(t *testing.T, name string, checks int, property func(*rapid.T)) {
	if RaceDetector() {
		checks = max(1, checks/5)
	}
	t.Run(name, func(t *testing.T) {
		seed := fnv.New32a()
		seed.Write([]byte(t.Name()))
		defaults := map[string]string{"rapid.seed": fmt.Sprint(seed.Sum32()), "rapid.checks": fmt.Sprint(checks), "rapid.nofailfile": "true"}
		flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
		for name, value := range defaults {
			// Setting the value directly does not mark the flag as given.
			setting := flag.Lookup(name).Value
			defer setting.Set(setting.String()) //nolint:errcheck // it was that flag's value
			if err := setting.Set(value); err != nil {
				t.Fatal(err)
			}
		}
		rapid.Check(t, property)
	})
}

// RaceDetector reports whether it is on. It makes the checker several times slower.
func RaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Evenly draws an index below n, bit by bit, because rapid favours the start of a range.
func Evenly(t *rapid.T, n int) int {
	index := 0
	for _, bit := range rapid.SliceOfN(rapid.Bool(), 16, 16).Draw(t, "index") {
		if index *= 2; bit {
			index++
		}
	}
	return index % n
}
