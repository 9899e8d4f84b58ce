package cli

import (
	"runtime/debug"
	"testing"
)

func TestOwnVersion(t *testing.T) {
	stamped := func(version string) *debug.BuildInfo {
		return &debug.BuildInfo{Main: debug.Module{Version: version}}
	}
	for _, c := range []struct {
		linked string
		build  *debug.BuildInfo
		want   string
	}{
		{"v1.2.3", stamped("v1.2.2+dirty"), "v1.2.3"},
		{"", stamped("v1.2.2+dirty"), "v1.2.2+dirty"},
		{"", stamped("(devel)"), "devel"},
		{"", stamped(""), "devel"},
		{"", nil, "devel"},
	} {
		if got := ownVersion(c.linked, c.build); got != c.want {
			t.Errorf("linked %q, build %v: got %q, want %q", c.linked, c.build, got, c.want)
		}
	}
}
