package wire

// The roles of a member.
const (
	RoleLeader    = "leader"
	RoleVoter     = "voter"
	RoleAnalytics = "analytics"
	RoleJoining   = "joining" // a future voter that is catching up
	RoleOutside   = "outside" // not added yet, or removed
)

// Member is a node of the cluster.
type Member struct {
	ID          string `json:"id"`
	Role        string `json:"role"`
	URL         string `json:"url,omitempty"`
	GRPCAddress string `json:"grpcAddress,omitempty"`
	RaftAddress string `json:"raftAddress"`
	Version     string `json:"version,omitempty"`
	HoldsLake   bool   `json:"holdsLake,omitempty"` // within its data folder
	// Only the leader knows these.
	Lag    uint64 `json:"lag"`              // committed log entries that the member has not stored
	Silent bool   `json:"silent,omitempty"` // it does not answer the leader
}

// Cluster is the answer to GET /cluster.
type Cluster struct {
	ID      string   `json:"id"`
	Members []Member `json:"members"`
	Problem string   `json:"problem,omitempty"` // why the leader could not be asked; Members is then this node's own list
}

// Invitation is the answer to GET /invitation: what a node needs in order to join.
type Invitation struct {
	Cluster    string `json:"cluster"`
	Format     int    `json:"format"`
	Lake       string `json:"lake"`
	RaftSecret []byte `json:"raftSecret"`
}

// Applicant is the body of POST /members.
type Applicant struct {
	ID          string `json:"id"`
	RaftAddress string `json:"raftAddress"`
	Format      int    `json:"format"` // the newest that the node knows
}

// LeaderChoice is the body of PUT /leader.
type LeaderChoice struct {
	ID string `json:"id,omitempty"` // empty for the voter that is best placed
}
