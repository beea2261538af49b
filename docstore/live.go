package docstore

import "github.com/RoaringBitmap/roaring/v2/roaring64"

// Live is the set of a container's versions at one position.
type Live struct {
	Position uint64
	Seqs     *roaring64.Bitmap // readable from the feed until Release, unless a purge turns them into OpErased
	Expired  *roaring64.Bitmap // those of Seqs that reads no longer show, although their delete is not logged yet
	Archived *roaring64.Bitmap // rows that only the lake holds
	Release  func()
}

// PinLive returns the live versions at the present position. It reads the container's whole index.
func (s *Store) PinLive(containerID uint64) (*Live, error) {
	p, err := s.pin(containerID)
	if err != nil {
		return nil, err
	}
	defer p.index.Close()
	live := &Live{p.view.Position(containerID), roaring64.New(), roaring64.New(), roaring64.New(), p.unpin}
	visible := s.visible(p.view, p.container)
	for _, e := range p.documents("", "") {
		if e.archived() {
			live.Archived.Add(e.seq)
			continue
		}
		if live.Seqs.Add(e.seq); !visible(e) {
			live.Expired.Add(e.seq)
		}
	}
	return live, nil
}
