// Command llm-hygiene is Caddy with the llm-hygiene module and its commands.
package main

import "github.com/llm-hygiene/llm-hygiene/internal/cli"

func main() {
	cli.Main()
}
