package filescan

import (
	"crypto/sha256"
	"encoding/json"
	"sync"
)

// maxShapeBytes bounds each of the two generations of Shapes.
const maxShapeBytes = 32 << 20

type shapeKey [sha256.Size]byte

// Shapes remembers what has been learnt of files. The zero value is empty, and may be used concurrently.
type Shapes struct {
	mu            sync.Mutex
	recent, older map[shapeKey][]byte
	bytes         int // in recent
}

// keyOf takes all the values from which a shape follows.
func keyOf(about ...any) shapeKey {
	described, _ := json.Marshal(about) // they are strings, numbers and booleans
	return sha256.Sum256(described)
}

// remembered calls find only for a key that is not known.
func remembered[T any](s *Shapes, key shapeKey, find func() (T, error)) (shape T, err error) {
	if !s.recall(key, &shape) {
		if shape, err = find(); err == nil {
			s.keep(key, shape)
		}
	}
	return shape, err
}

func (s *Shapes) recall(key shapeKey, into any) bool {
	encoded := s.get(key)
	return encoded != nil && json.Unmarshal(encoded, into) == nil
}

func (s *Shapes) keep(key shapeKey, shape any) {
	if encoded, err := json.Marshal(shape); err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.put(key, encoded)
	}
}

func (s *Shapes) get(key shapeKey) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	encoded := s.recent[key]
	if encoded == nil {
		if encoded = s.older[key]; encoded != nil {
			s.put(key, encoded)
		}
	}
	return encoded
}

func (s *Shapes) put(key shapeKey, encoded []byte) {
	if s.recent == nil || s.bytes > maxShapeBytes {
		s.older, s.recent, s.bytes = s.recent, map[shapeKey][]byte{}, 0
	}
	s.recent[key] = encoded
	s.bytes += len(key) + len(encoded)
}
