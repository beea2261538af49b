package faults

import (
	"errors"
	"net/http"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/suite"
)

func (in *Injector) transfer() {
	heir := in.anyOf(in.cluster.Others(in.cluster.Leader()))
	suite.Eventually(in.t, "leadership is transferred", func() error {
		return in.anyOf(in.cluster.Nodes).REST.Call(in.t.Context(), http.MethodPut, "/leader", wire.LeaderChoice{ID: heir.ID}, nil)
	})
}

// replaceMember removes any node, leaves it running for a while with clients still calling it, and adds a new one.
func (in *Injector) replaceMember() {
	leaving := in.anyOf(in.cluster.Nodes)
	through := in.anyOf(in.cluster.Others(leaving))
	suite.Eventually(in.t, "the member is removed", func() error {
		if err := through.REST.Call(in.t.Context(), http.MethodDelete, "/members/"+leaving.ID, nil, nil); !errors.Is(err, fault.NotFound) {
			return err
		}
		return nil
	})
	in.endure()
	in.cluster.Join(through)
	in.cluster.Forget(leaving)
}
