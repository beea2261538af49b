package api

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
)

// alignRecord carries what other nodes ask the leader to align, and its answers.
const alignRecord = "align"

const (
	maxAlignWishes = 128
	alignPoll      = 10 * time.Millisecond
)

type alignWishes struct {
	Count  uint64      `json:"count"`
	Wishes []alignWish `json:"wishes"` // the newest, in order
}

type alignWish struct {
	Number     uint64              `json:"number"`
	Containers []uint64            `json:"containers"`
	Versions   analytical.Versions `json:"versions,omitempty"`
	Failure    string              `json:"failure,omitempty"`
	Kind       fault.Kind          `json:"kind,omitempty"`
}

func (w *alignWish) answered() bool { return w.Versions != nil || w.Failure != "" }

func (ws *alignWishes) find(number uint64) *alignWish {
	if i := slices.IndexFunc(ws.Wishes, func(w alignWish) bool { return w.Number == number }); i >= 0 {
		return &ws.Wishes[i]
	}
	return nil
}

// add makes room by forgetting the oldest answer. A node that had yet to read it wishes again.
func (ws *alignWishes) add(containers []uint64) (number uint64, err error) {
	if len(ws.Wishes) >= maxAlignWishes {
		oldest := slices.IndexFunc(ws.Wishes, func(w alignWish) bool { return w.answered() })
		if oldest < 0 {
			return 0, fault.New(fault.Overloaded, "%d queries are waiting for the leader to flush their containers: "+
				"`freshet status` shows whether it can write the lake", len(ws.Wishes)).WithRetryAfter(time.Second)
		}
		ws.Wishes = slices.Delete(ws.Wishes, oldest, oldest+1)
	}
	ws.Count++
	ws.Wishes = append(ws.Wishes, alignWish{Number: ws.Count, Containers: containers})
	return ws.Count, nil
}

// aligner implements query.Aligner on any node.
type aligner struct{ *Service }

func (a aligner) Align(ctx context.Context, containerIDs []uint64) (analytical.Versions, error) {
	ctx = linearizable(ctx)
	if err := a.claim.attempt(ctx); err != nil {
		return nil, err
	}
	for {
		versions, err := a.tables.Align(ctx, containerIDs)
		if !errors.Is(err, analytical.ErrNeedsLeader) {
			return versions, err
		}
		var number uint64
		err = updateRecord(ctx, a.Service, alignRecord, func(wishes *alignWishes) (err error) {
			number, err = wishes.add(containerIDs)
			return err
		})
		if err == nil {
			versions, err = a.awaitAnswer(ctx, number)
		}
		if versions != nil || err != nil && !errors.Is(err, fault.OutcomeUnknown) {
			return versions, err
		}
	}
}

// awaitAnswer returns nothing if the answer has been forgotten. Its barriers end the wait of a node that is cut off.
func (a aligner) awaitAnswer(ctx context.Context, number uint64) (analytical.Versions, error) {
	for {
		if err := a.raft.Barrier(ctx); err != nil {
			return nil, err
		}
		wishes, err := readRecord[alignWishes](a.store.View(), alignRecord)
		switch wish := wishes.find(number); {
		case wish == nil:
			return nil, err
		case wish.Failure != "":
			return nil, fault.New(wish.Kind, "%s", wish.Failure)
		case wish.answered():
			return wish.Versions, nil
		}
		if !wait.For(ctx, alignPoll) {
			return nil, context.Cause(ctx)
		}
	}
}

// alignForOthers returns the leader's duty of answering wishes. Each runs on its own, since one may wait for a widening.
func (s *Service) alignForOthers() func(context.Context) error {
	var working sync.Map // by number
	return func(ctx context.Context) error {
		if _, leads := (tableSource{s}).Leader(); !leads {
			return nil
		}
		wishes, err := readRecord[alignWishes](s.store.View(), alignRecord)
		for _, wish := range wishes.Wishes {
			if wish.answered() {
				continue
			}
			if _, started := working.LoadOrStore(wish.Number, true); !started {
				s.duties.Go(func() {
					defer working.Delete(wish.Number)
					s.answerWish(ctx, wish)
				})
			}
		}
		return err
	}
}

// answerWish leaves the wish open, for the next round or the next leader, if it cannot record an answer.
func (s *Service) answerWish(ctx context.Context, wish alignWish) {
	var err error
	wish.Versions, err = s.tables.Align(ctx, wish.Containers)
	if errors.Is(err, analytical.ErrNeedsLeader) || ctx.Err() != nil {
		return
	}
	if err != nil {
		wish.Failure, wish.Kind = err.Error(), fault.From(err).Kind
	}
	_ = updateRecord(ctx, s, alignRecord, func(wishes *alignWishes) error {
		if open := wishes.find(wish.Number); open != nil && !open.answered() {
			*open = wish
		}
		return nil
	})
}
