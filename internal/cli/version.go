package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/caddyserver/caddy/v2"
	"github.com/spf13/cobra"
)

// version is set by release builds, with
// -ldflags "-X github.com/llm-hygiene/llm-hygiene/internal/cli.version=v1.2.3".
var version string

func setUpVersion(cmd *cobra.Command) {
	cmd.Use, cmd.Args = "version", cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), versionLine())
		return err
	}
}

func versionLine() string {
	build, _ := debug.ReadBuildInfo()
	caddyVersion, _ := caddy.Version()
	return fmt.Sprintf("%s %s (Caddy %s, %s, %s/%s)",
		binaryName, ownVersion(version, build), caddyVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// ownVersion prefers the linker's word to Go's, which is the tag or commit of a clone.
func ownVersion(linked string, build *debug.BuildInfo) string {
	var stamped string
	if build != nil && build.Main.Version != "(devel)" {
		stamped = build.Main.Version
	}
	return cmp.Or(linked, stamped, "devel")
}
