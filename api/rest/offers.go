package rest

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

func (s *Server) offerRoutes() routes {
	return routes{
		"/offers":   {"GET": s.listOffers, "POST": s.listOffers},
		"/offers/*": {"GET": s.readOffer, "PUT": s.replaceOffer},
	}
}

func (s *Server) listOffers(c *call) error {
	if c.r.Method == http.MethodPost && !c.isQuery() {
		return fault.New(fault.Invalid, "an offer is made with its database or container, by the header x-ms-offer-throughput")
	}
	offers, err := s.service.Offers(c.context())
	if err != nil {
		return err
	}
	return sendCatalog(c, "", "Offers", offers, api.Offer.RID)
}

func (s *Server) readOffer(c *call) error {
	offer, err := s.service.Offer(c.context(), c.name())
	if err != nil {
		return err
	}
	return c.sendOffer(offer)
}

func (s *Server) replaceOffer(c *call) error {
	var body struct{ Content api.Throughput }
	if err := c.decodeBody(&body, `{"content":{"offerThroughput":400}}`); err != nil {
		return err
	}
	if err := body.Content.Normalize(); err != nil {
		return err
	}
	offer, err := s.service.ReplaceOffer(c.context(), c.name(), body.Content, c.header("If-Match"))
	if err != nil {
		return err
	}
	return c.sendOffer(offer)
}

func (c *call) sendOffer(offer api.Offer) error {
	c.w.Header().Set(wire.HeaderMinThroughput, strconv.Itoa(api.DefaultThroughput))
	return c.sendResource(http.StatusOK, offer)
}

// throughput returns what a create asks for, or nil.
func (c *call) throughput() (*api.Throughput, error) {
	var wanted api.Throughput
	var err error
	switch manual, autoscale := c.header(wire.HeaderThroughput), c.header(wire.HeaderAutoscale); {
	case autoscale != "":
		err = json.Unmarshal([]byte(autoscale), &wanted.Autoscale)
	case manual != "":
		wanted.Manual, err = strconv.ParseInt(manual, 10, 64)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, `x-ms-offer-throughput must look like 400, and x-ms-cosmos-offer-autopilot-settings like {"maxThroughput":4000}`)
	}
	return &wanted, wanted.Normalize()
}
