package shape

import (
	"container/list"
	"sync"
)

// Store is an LRU cache that is bounded in bytes. Each entry is charged to the owner who added it, and an owner who is
// over its share evicts only its own, so one owner's flood leaves the others' entries alone. All owners may read all entries.
type Store[K comparable, V any] struct {
	maxBytes, maxOwnerBytes int

	mu      sync.Mutex
	entries map[K]*entry[K, V]
	all     queue
	owners  map[string]*queue
}

// queue has the most recently used entry in front.
type queue struct {
	list.List
	bytes int
}

type entry[K comparable, V any] struct {
	key           K
	value         V
	bytes         int
	owner         string
	inAll, inOwns *list.Element
}

// entryBytes is about what the store itself needs for an entry with a key of 128 bytes, and for its owner.
const entryBytes = 768

// NewStore makes an empty store.
func NewStore[K comparable, V any](maxBytes, maxOwnerBytes int) *Store[K, V] {
	return &Store[K, V]{maxBytes: maxBytes, maxOwnerBytes: maxOwnerBytes, entries: map[K]*entry[K, V]{}, owners: map[string]*queue{}}
}

// Get finds an entry, and marks it as used.
func (s *Store[K, V]) Get(key K) (value V, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil {
		return value, false
	}
	s.all.MoveToFront(e.inAll)
	s.owners[e.owner].MoveToFront(e.inOwns)
	return e.value, true
}

// Put adds or replaces an entry whose value takes so many bytes.
func (s *Store[K, V]) Put(key K, value V, owner string, bytes int) {
	e := &entry[K, V]{key: key, value: value, owner: owner, bytes: bytes + len(owner) + entryBytes}
	if e.bytes > s.maxOwnerBytes {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.entries[key]; old != nil {
		s.remove(old)
	}
	owns := s.owners[owner]
	if owns == nil {
		owns = &queue{}
		s.owners[owner] = owns
	}
	s.entries[key], e.inAll, e.inOwns = e, s.all.PushFront(e), owns.PushFront(e)
	s.all.bytes += e.bytes
	owns.bytes += e.bytes
	for owns.bytes > s.maxOwnerBytes {
		s.remove(owns.Back().Value.(*entry[K, V]))
	}
	for s.all.bytes > s.maxBytes {
		s.remove(s.all.Back().Value.(*entry[K, V]))
	}
}

// DeleteFunc removes the entries whose keys are outdated.
func (s *Store[K, V]) DeleteFunc(isOutdated func(K) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, e := range s.entries {
		if isOutdated(key) {
			s.remove(e)
		}
	}
}

func (s *Store[K, V]) remove(e *entry[K, V]) {
	owns := s.owners[e.owner]
	delete(s.entries, e.key)
	s.all.Remove(e.inAll)
	owns.Remove(e.inOwns)
	s.all.bytes -= e.bytes
	owns.bytes -= e.bytes
	if owns.Len() == 0 {
		delete(s.owners, e.owner)
	}
}
