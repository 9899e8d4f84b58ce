package cli

import (
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

func TestGarbageIsBoundedForSmallAndLargeHeaps(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 8 << 20: 300, 24 << 20: 100, 1 << 30: 50} {
		if got := garbagePercent(live); got != want {
			t.Errorf("%d live bytes: %d%%, want %d%%", live, got, want)
		}
	}
}

func TestTerminalLogLineIsShortAndHasNoControlCharacters(t *testing.T) {
	line, err := terminalEncoder{}.EncodeEntry(zapcore.Entry{Time: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)}, []zapcore.Field{
		zap.String("outcome", "revived"), zap.Int("status", 200), zap.String("provider", "openai"), zap.String("model", "gpt\x1b[2J\n"),
		zap.String("report", "tool-id=2, retry=1"), zap.String("client_ip", "::1"), zap.String("user_agent", "agent/7"), zap.Int("sends", 2),
	})
	const want = `03:04:05 revived  200 openai gpt\x1b[2J\n: tool-id=2, retry=1  (::1 agent/7)` + "\n"
	if err != nil || line.String() != want {
		t.Errorf("got %q, %v", line, err)
	}
}
