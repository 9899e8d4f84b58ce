package repair_test

import (
	"testing"

	"github.com/llm-hygiene/llm-hygiene/internal/workload"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// BenchmarkRepair has a cell for each DAMAGE/SHAPE/SIZE/DIALECT, so that
// -bench Repair/clean//1MB/anthropic selects every shape of one request.
func BenchmarkRepair(b *testing.B) {
	for _, damage := range workload.Damages {
		for _, size := range workload.Sizes {
			benchmarkDialects(b, workload.Spec{Size: size, Shape: workload.Agent, Damage: damage})
		}
	}
	for _, shape := range workload.Variations {
		benchmarkDialects(b, workload.Spec{Size: workload.MB, Shape: shape, Damage: workload.Clean})
	}
}

func benchmarkDialects(b *testing.B, spec workload.Spec) {
	for _, spec.Dialect = range workload.Dialects {
		b.Run(spec.String(), func(b *testing.B) {
			// The options and the reuse of the buffer are the proxy's.
			repairer, err := repair.New(repair.Options{Memory: repair.NewMemory(1000)})
			if err != nil {
				b.Fatal(err)
			}
			generated := workload.Generate(spec)
			var buffer []byte
			request := repair.Request{Target: generated.Target(), Body: generated.Body, Client: "key", Buffer: func(capacity int) []byte {
				if cap(buffer) < capacity {
					buffer = make([]byte, 0, capacity)
				}
				return buffer
			}}
			b.SetBytes(int64(len(request.Body)))
			b.ReportAllocs()
			for b.Loop() {
				result, err := repairer.Repair(request)
				if err != nil || result.Skipped != "" || result.Changed == (spec.Damage == workload.Clean) {
					b.Fatalf("findings %v, skipped %q, error %v", result.Counts(), result.Skipped, err)
				}
			}
		})
	}
}
