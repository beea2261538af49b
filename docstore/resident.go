package docstore

// ReleasePages takes the pages of mapped files out of the process's resident memory. They stay in the kernel's cache.
func (s *Store) ReleasePages() { s.View().index.ReleasePages() }

// MappedBytes is the most that those pages can take.
func (s *Store) MappedBytes() int64 { return s.View().index.MappedBytes() }
