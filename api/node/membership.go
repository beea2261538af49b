package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"time"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/raft"
)

const (
	// joinPatience is how long a new node waits for the member that it joins through, which may be starting too.
	joinPatience = time.Minute
	joinRetry    = 200 * time.Millisecond
	// lookTimeout bounds a look at the lake, or at a member, during the start.
	lookTimeout = 10 * time.Second
)

// findCluster settles which cluster the folder belongs to, and opens that cluster's lake. A node that is refused
// here has written nothing, and can be started again with other flags.
func (n *Node) findCluster(ctx context.Context) error {
	location, err := n.data.lakeLocation(n.config.Lake)
	switch {
	case err != nil:
		return err
	case n.data.info.RaftSecret != nil:
		return errors.Join(n.refuseLostLog(), n.refuseOtherCluster(ctx), n.openLake(ctx, location))
	case n.config.Join != "":
		return n.acceptInvitation(ctx, location)
	}
	return n.found(ctx, location)
}

// found begins a new cluster, on a lake that has answered and is nobody else's.
func (n *Node) found(ctx context.Context, location string) error {
	if n.config.Role == wire.RoleAnalytics {
		return SettingError{errors.New("an analytics replica needs a cluster to follow: add --join URL")}
	}
	if err := n.openLake(ctx, location); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if err := n.parts.Lake.Verify(ctx, ""); errors.Is(err, fault.Conflict) {
		return fmt.Errorf("%s is empty, but the lake %s belongs to a cluster that already exists. If this node has lost its disk, "+
			"start it with --join and the URL of another member, or restore a backup. For a new cluster, give --lake an empty location",
			n.data.dir, n.Lake)
	} else if !errors.Is(err, fault.NotFound) {
		return fmt.Errorf("a new cluster must reach its lake once: %w", err)
	}
	return n.data.update(func(info *folderInfo) {
		info.RaftSecret, info.Founding = []byte(rand.Text()+rand.Text()), true
		info.Lake = n.data.lakeToRemember(location)
	})
}

func (n *Node) acceptInvitation(ctx context.Context, location string) error {
	var invitation wire.Invitation
	if err := n.askCluster(ctx, joinPatience, http.MethodGet, "/invitation", nil, &invitation); err != nil {
		return err
	}
	if err := api.CheckFormat(invitation.Format, api.Format); err != nil {
		return err
	}
	if n.config.Lake == "" {
		location = invitation.Lake
	}
	if err := n.openLake(ctx, location); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if err := n.parts.Lake.Verify(ctx, invitation.Cluster); errors.Is(err, fault.NotFound) || errors.Is(err, fault.Conflict) {
		return fmt.Errorf("this node sees another lake at %s than its cluster does. All nodes must share one: leave --lake out to use "+
			"the cluster's, and make sure that it is an object store or a folder that every machine mounts", n.Lake)
	} else if err != nil {
		return fmt.Errorf("a joining node must reach the cluster's lake: %w", err)
	}
	return n.data.update(func(info *folderInfo) {
		info.RaftSecret, info.Joining = invitation.RaftSecret, true
		info.Lake = n.data.lakeToRemember(location)
	})
}

func (n *Node) refuseLostLog() error {
	if _, err := os.Stat(n.data.path("raft")); !errors.Is(err, fs.ErrNotExist) || n.data.info.Founding || n.data.info.Joining {
		return nil
	}
	return fmt.Errorf("%s belongs to a cluster, but its Raft log is gone: remove the member and join on an empty data folder, or restore a backup", n.data.dir)
}

// refuseOtherCluster checks a member's --join, if that answers at once. A restart must not depend on it.
func (n *Node) refuseOtherCluster(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var invitation wire.Invitation
	if n.config.Join == "" || n.askCluster(ctx, 0, http.MethodGet, "/invitation", nil, &invitation) != nil ||
		subtle.ConstantTimeCompare(invitation.RaftSecret, n.data.info.RaftSecret) == 1 {
		return nil
	}
	return fmt.Errorf("%s belongs to another cluster than the one at %s: to join that one, give --data an empty folder", n.data.dir, n.config.Join)
}

// enterCluster has a joining node admitted. One that has been admitted never asks again, so a removal lasts.
func (n *Node) enterCluster(ctx context.Context) error {
	self := n.parts.Raft.Status()
	analytics := n.config.Role == wire.RoleAnalytics || n.config.Role == "" && n.data.info.Analytics
	if analytics && (self.Role == raft.RoleLeader || self.Role == raft.RoleVoter) {
		return errors.New("this node is a voter: to make it an analytics replica, remove it with `freshet cluster remove`, and join on an empty data folder")
	}
	if n.data.info.Joining && self.Role == raft.RoleOutside {
		if n.config.Join == "" {
			return errors.New("this node has not finished joining its cluster: start it with --join URL")
		}
		applicant := wire.Applicant{ID: self.ID, RaftAddress: self.Address, Format: api.Format}
		if err := n.askCluster(ctx, joinPatience, http.MethodPost, "/members", applicant, nil); err != nil {
			return err
		}
	}
	n.parts.Profile.Analytics = analytics
	return n.data.update(func(info *folderInfo) { info.Founding, info.Joining, info.Analytics = false, false, analytics })
}

// askCluster calls the member named by --join, and tries again for a while if it cannot serve yet.
func (n *Node) askCluster(ctx context.Context, patience time.Duration, method, path string, in, out any) error {
	stored, err := n.data.storedKey()
	if err != nil {
		return err
	}
	key := cmp.Or(n.config.Key, stored)
	if key == "" {
		return SettingError{errors.New("to join a cluster, set FRESHET_KEY to one of its master keys")}
	}
	member, err := restclient.Dial(n.config.Join, string(key))
	if err != nil {
		return err
	}
	for deadline, waiting := time.Now().Add(patience), false; ; waiting = true {
		attempt, cancel := context.WithTimeout(ctx, lookTimeout)
		err := member.Call(attempt, method, path, in, out)
		cancel()
		if err == nil {
			return nil
		}
		passing := errors.Is(err, fault.Unavailable) || errors.Is(err, fault.OutcomeUnknown) || errors.Is(err, context.DeadlineExceeded)
		if !passing || ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("join through %s: %w", n.config.Join, err)
		}
		if !waiting {
			n.config.Logger.Info("waiting to join", "through", n.config.Join, "cause", err)
		}
		time.Sleep(joinRetry)
	}
}
