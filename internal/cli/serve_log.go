package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	"go.uber.org/zap/buffer"
	"go.uber.org/zap/zapcore"

	"github.com/llm-hygiene/llm-hygiene/internal/plaintext"
)

func init() {
	caddy.RegisterModule(terminalEncoder{})
}

// terminalEncoder writes each log entry as a short line for a person. It leaves
// out a logger's standing fields, which is where Caddy puts whole requests.
type terminalEncoder struct {
	zapcore.Encoder `json:"-"`
}

func (terminalEncoder) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{
		ID: "caddy.logging.encoders.llm_hygiene",
		New: func() caddy.Module {
			return &terminalEncoder{zapcore.NewJSONEncoder(zapcore.EncoderConfig{})}
		},
	}
}

func (e terminalEncoder) Clone() zapcore.Encoder { return terminalEncoder{e.Encoder.Clone()} }

var logLines = buffer.NewPool()

func (terminalEncoder) EncodeEntry(entry zapcore.Entry, fields []zapcore.Field) (*buffer.Buffer, error) {
	values := zapcore.NewMapObjectEncoder()
	for _, field := range fields {
		field.AddTo(values)
	}
	f := values.Fields
	var text string
	if outcome, ours := f["outcome"]; ours {
		subject := f["model"]
		if subject == "" {
			subject = f["path"]
		}
		text = fmt.Sprintf("%-8s %v %v %v: %v  (%v)", outcome, f["status"], f["provider"], subject, f["report"],
			strings.TrimSpace(fmt.Sprint(f["client_ip"], " ", f["user_agent"])))
	} else {
		text = fmt.Sprintf("%-8s %s", entry.Level, entry.Message)
		for _, name := range slices.Sorted(maps.Keys(f)) {
			text += fmt.Sprintf("  %s=%v", name, f[name])
		}
	}
	line := logLines.Get()
	line.AppendString(entry.Time.Format(time.TimeOnly) + " ")
	// The model and the user agent are the client's words.
	line.AppendString(plaintext.Escape(text))
	line.AppendByte('\n')
	return line, nil
}
