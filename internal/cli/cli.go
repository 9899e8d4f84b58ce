// Package cli holds the commands that the llm-hygiene binary adds to Caddy's
// own, one file each.
package cli

import (
	"github.com/caddyserver/caddy/v2"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"

	// Operators need TLS, authentication and logging from Caddy itself.
	_ "github.com/caddyserver/caddy/v2/modules/standard"
)

// Main runs the command that the process's arguments name.
func Main() {
	caddy.CustomBinaryName = "llm-hygiene"
	caddycmd.Main()
}
