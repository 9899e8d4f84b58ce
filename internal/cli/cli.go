// Package cli holds the commands that the llm-hygiene binary adds to Caddy's
// own, one file each.
package cli

import (
	"maps"
	"slices"

	"github.com/caddyserver/caddy/v2"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	// Operators need TLS, authentication and logging from Caddy itself.
	_ "github.com/caddyserver/caddy/v2/modules/standard"
)

const (
	binaryName = "llm-hygiene"

	description = `llm-hygiene is a proxy that repairs chat requests on their way to LLM providers:
tool calls without results, ids and reasoning from another model, oversized
images. A request that needs no repair is forwarded byte for byte.

Start it with serve, and give your SDK the base URL that it prints. It is built
on Caddy, so for TLS or authentication write a Caddyfile and start it with run.`

	examples = `  llm-hygiene serve
  llm-hygiene check --url https://api.anthropic.com/v1/messages request.json
  llm-hygiene replay capture.jsonl --diff
  llm-hygiene run --config Caddyfile`
)

// caddysCommands is read before the init functions of this package add ours.
var caddysCommands = maps.Clone(caddycmd.Commands())

// selfReplacing are Caddy's commands that overwrite the running binary with a
// download from Caddy's site, which would not be this program.
var selfReplacing = []string{"upgrade", "add-package", "remove-package"}

// Main runs the command that the process's arguments name.
func Main() {
	caddy.CustomBinaryName, caddy.CustomLongDescription = binaryName, description
	// Caddy does not export its root command. It adds commands in the order of
	// registration, so the second of these reaches the root through the first.
	var anchor *cobra.Command
	caddycmd.RegisterCommand(caddycmd.Command{
		Name: "anchor", Short: "Leads to the root command",
		CobraFunc: func(cmd *cobra.Command) { anchor = cmd },
	})
	caddycmd.RegisterCommand(caddycmd.Command{
		Name: "own-version", Short: "Prints the versions of llm-hygiene, Caddy and Go",
		CobraFunc: func(cmd *cobra.Command) {
			root := anchor.Root()
			root.RemoveCommand(anchor)
			rebrand(root)
			setUpVersion(cmd)
		},
	})
	caddycmd.Main()
}

// rebrand makes Caddy's root command describe this program, with our commands first.
func rebrand(root *cobra.Command) {
	root.Example, root.Version = examples, versionLine()
	root.SetHelpTemplate("") // Caddy's ends every page with a link to its own manual
	root.AddGroup(&cobra.Group{ID: "ours", Title: "Commands:"}, &cobra.Group{ID: "caddy", Title: "Commands from Caddy:"})
	for _, cmd := range slices.Clone(root.Commands()) {
		_, fromCaddy := caddysCommands[cmd.Name()]
		switch {
		case cmd.Name() == "version" || slices.Contains(selfReplacing, cmd.Name()):
			root.RemoveCommand(cmd)
		case cmd.Name() == "completion" || cmd.Name() == "manpage": // listed last, beside help
		case fromCaddy:
			cmd.GroupID = "caddy"
		default:
			cmd.GroupID = "ours"
		}
	}
}
