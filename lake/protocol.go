package lake

import (
	"slices"

	"github.com/freshetdb/freshet/internal/fault"
)

// Mode says how a table records deleted rows, and so which readers can read it.
type Mode uint8

// The modes. In a Commit, zero keeps the table's mode, and gives a new table ModeVectors.
const (
	ModeVectors Mode = iota + 1 // deletion vectors: reader 3, writer 7
	ModeRewrite                 // the writer rewrites files instead: reader 1, writer 2
)

const (
	engineName      = "Freshet"
	vectorsFeature  = "deletionVectors"
	vectorsProperty = "delta.enableDeletionVectors"
)

func (m Mode) protocol(changeData bool) *protocolAction {
	switch features := []string{vectorsFeature}; {
	case m == ModeRewrite && changeData:
		return &protocolAction{Reader: 1, Writer: 4}
	case m == ModeRewrite:
		return &protocolAction{Reader: 1, Writer: 2}
	case changeData:
		return &protocolAction{Reader: 3, Writer: 7, ReaderFeatures: features, WriterFeatures: []string{vectorsFeature, changeDataFeature}}
	default:
		return &protocolAction{Reader: 3, Writer: 7, ReaderFeatures: features, WriterFeatures: features}
	}
}

func (p *protocolAction) equal(other *protocolAction) bool {
	return p.Reader == other.Reader && p.Writer == other.Writer &&
		slices.Equal(p.ReaderFeatures, other.ReaderFeatures) && slices.Equal(p.WriterFeatures, other.WriterFeatures)
}

func (p *protocolAction) mode() (Mode, error) {
	for _, m := range []Mode{ModeVectors, ModeRewrite} {
		if p.equal(m.protocol(false)) || p.equal(m.protocol(true)) {
			return m, nil
		}
	}
	return 0, fault.New(fault.Invalid, "the table needs Delta reader %d, writer %d and the features %q, "+
		"which this program does not support: upgrade Freshet", p.Reader, p.Writer, p.WriterFeatures)
}
