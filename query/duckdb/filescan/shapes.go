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

// remembered returns what find gives, which must follow from the values in about alone.
func remembered[T any](s *Shapes, find func() (T, error), about ...any) (shape T, err error) {
	described, err := json.Marshal(about)
	if err != nil {
		return shape, err
	}
	key := sha256.Sum256(described)
	if encoded := s.get(key); encoded != nil {
		err = json.Unmarshal(encoded, &shape)
		return shape, err
	}
	if shape, err = find(); err != nil {
		return shape, err
	}
	encoded, err := json.Marshal(shape)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(key, encoded)
	return shape, err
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
