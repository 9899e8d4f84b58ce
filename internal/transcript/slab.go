package transcript

const slabChunk = 64

// slab hands out values that never move, and reuses them after a reset.
type slab[T any] struct {
	chunks []*[slabChunk]T
	used   int
}

func (s *slab[T]) next() *T {
	chunk, at := s.used/slabChunk, s.used%slabChunk
	if chunk == len(s.chunks) {
		s.chunks = append(s.chunks, new([slabChunk]T))
	}
	s.used++
	return &s.chunks[chunk][at]
}

// reset clears what was used, so that a pooled slab does not keep a body alive.
func (s *slab[T]) reset() {
	for chunk := 0; s.used > 0; chunk++ {
		n := min(s.used, slabChunk)
		clear(s.chunks[chunk][:n])
		s.used -= n
	}
}
