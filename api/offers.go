package api

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/resourceid"
)

const offersRecord = "offers"

// DefaultThroughput is what Cosmos DB gives a container that asks for none, unless it shares its database's.
const DefaultThroughput = 400

// Throughput is the content of an offer. It is stored for the applications that manage it, and limits nothing.
type Throughput struct {
	Manual    int64      `json:"offerThroughput"`
	Autoscale *Autoscale `json:"offerAutopilotSettings,omitempty"`
}

// Autoscale is the upper bound of a Throughput that scales.
type Autoscale struct {
	Max           int64           `json:"maxThroughput"`
	UpgradePolicy json.RawMessage `json:"autoUpgradePolicy,omitempty"`
}

// Normalize checks the numbers. An offer that scales rests at a tenth of its maximum.
func (t *Throughput) Normalize() error {
	const maxPolicyBytes = 1 << 10
	if t.Autoscale != nil {
		if len(t.Autoscale.UpgradePolicy) > maxPolicyBytes {
			return fault.New(fault.TooLarge, "autoUpgradePolicy is over %d bytes", maxPolicyBytes)
		}
		t.Manual = t.Autoscale.Max / 10
	}
	if t.Manual < 1 {
		return fault.New(fault.Invalid, "offerThroughput must be positive, and an autoscale maxThroughput at least 10")
	}
	return nil
}

func (t *Throughput) encode() json.RawMessage {
	if t == nil {
		return nil
	}
	encoded, _ := json.Marshal(t) // it was decoded from JSON
	return encoded
}

type storedOffer struct {
	Content json.RawMessage `json:"content"` // a Throughput
	Version uint64          `json:"version"`
	Time    int64           `json:"time"` // Unix seconds
}

// storedOffers holds the offers that have been replaced, by the internal id of their database or container.
type storedOffers map[uint64]storedOffer

// Offer is the throughput of a database or container.
type Offer struct {
	storedOffer
	ownerID            uint64
	ownerRID, database string
}

// RID returns the offer's _rid, which is also its id.
func (o Offer) RID() string {
	return resourceid.Encode(binary.LittleEndian.AppendUint64(nil, o.ownerID)[:3])
}

// ETag returns the _etag, with its quotes.
func (o Offer) ETag() string { return fmt.Sprintf(`"%x-%x"`, o.ownerID, o.Version) }

// AppendJSON appends the offer as the REST API shows it.
func (o Offer) AppendJSON(dst []byte) []byte {
	return fmt.Appendf(dst, `{"id":%[1]q,"offerVersion":"V2","offerType":"Invalid","resource":%q,"offerResourceId":%q,"content":%s,`+
		`"_rid":%[1]q,"_self":"offers/%[1]s/","_etag":%[5]q,"_ts":%d}`, o.RID(), resourceid.SelfLink(o.ownerRID), o.ownerRID, o.Content, o.ETag(), o.Time)
}

// of lists the offers of what exists in a view.
func (stored storedOffers) of(view *docstore.View) (offers []Offer) {
	add := func(id uint64, rid, database string, first json.RawMessage, made int64) {
		if own, replaced := stored[id]; replaced {
			offers = append(offers, Offer{own, id, rid, database})
		} else if first != nil {
			offers = append(offers, Offer{storedOffer{Content: first, Time: time.UnixMicro(made).Unix()}, id, rid, database})
		}
	}
	shares := map[uint64]bool{}
	for _, db := range view.Databases() {
		add(db.ID, db.RID(), db.Name, db.Throughput, db.Time)
		shares[db.ID] = db.Throughput != nil
	}
	standard := (&Throughput{Manual: DefaultThroughput}).encode()
	for _, c := range view.Containers() {
		first := c.Throughput
		if first == nil && !shares[c.DatabaseID] {
			first = standard
		}
		add(c.ID, c.RID(), c.Database, first, c.Time)
	}
	return offers
}

// Offers lists the offers that the caller may read, by _rid.
func (s *Service) Offers(ctx context.Context) ([]Offer, error) {
	view, err := s.View(ctx)
	if err != nil {
		return nil, err
	}
	key, err := s.caller(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := readRecord[storedOffers](view, offersRecord)
	offers := slices.DeleteFunc(stored.of(view), func(offer Offer) bool { return !key.Sees(offer.database) })
	slices.SortFunc(offers, func(a, b Offer) int { return strings.Compare(a.RID(), b.RID()) })
	return offers, err
}

// Offer finds an offer that the caller may read.
func (s *Service) Offer(ctx context.Context, rid string) (Offer, error) {
	offers, err := s.Offers(ctx)
	if err != nil {
		return Offer{}, err
	}
	if i := slices.IndexFunc(offers, func(offer Offer) bool { return offer.RID() == rid }); i >= 0 {
		return offers[i], nil
	}
	return Offer{}, fault.New(fault.NotFound, "there is no offer %.40q: GET /offers lists them", rid)
}

// ReplaceOffer gives an offer a normalized throughput.
func (s *Service) ReplaceOffer(ctx context.Context, rid string, throughput Throughput, ifMatch string) (Offer, error) {
	offer, err := s.Offer(linearizable(ctx), rid)
	if err != nil {
		return Offer{}, err
	}
	err = updateRecord(ctx, s, offersRecord, func(stored *storedOffers) error {
		if err := s.allowWrite(ctx, offer.database); err != nil {
			return err
		}
		if offer.storedOffer = (*stored)[offer.ownerID]; ifMatch != "" && ifMatch != "*" && ifMatch != offer.ETag() {
			return fault.New(fault.PreconditionFailed, "the offer has changed: its etag is %s; read it again", offer.ETag())
		}
		offer.storedOffer = storedOffer{Content: throughput.encode(), Version: offer.Version + 1, Time: time.Now().Unix()}
		*stored = stored.stillOwned(s.store.View())
		(*stored)[offer.ownerID] = offer.storedOffer
		return nil
	})
	return offer, err
}

// stillOwned leaves out the offers whose owners are gone for good.
func (stored storedOffers) stillOwned(view *docstore.View) storedOffers {
	exists := map[uint64]bool{}
	for _, db := range view.Databases() {
		exists[db.ID] = true
	}
	for _, c := range slices.Concat(view.Containers(), view.Dropped()) {
		exists[c.ID] = true
	}
	kept := storedOffers{}
	maps.Copy(kept, stored)
	maps.DeleteFunc(kept, func(id uint64, _ storedOffer) bool { return !exists[id] })
	return kept
}
