package rest

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/resourceid"
)

// rangeRIDKind marks the last part of a rid as that of a partition key range.
const rangeRIDKind = 5 << 60

func (s *Server) rangeRoutes() routes {
	return routes{containerRoute + "/pkranges": {"GET": s.listRanges}}
}

// wholeRange is a container's only partition key range.
type wholeRange struct{ container *docstore.Container }

// ETag is the same for all of the container's life, since its range never splits.
func (r wholeRange) ETag() string { return fmt.Sprintf(`"%d"`, r.container.ID) }

func (r wholeRange) AppendJSON(dst []byte) []byte {
	rid := resourceid.Encode(binary.LittleEndian.AppendUint64(resourceid.Decode(r.container.RID()), rangeRIDKind))
	return fmt.Appendf(dst, `{"id":"0","minInclusive":"","maxExclusive":"FF","parents":[],"status":"online","ridPrefix":0,"throughputFraction":1,`+
		`"_rid":%q,"_self":"%spkranges/%s/","_etag":%q,"_ts":%d}`,
		rid, resourceid.SelfLink(r.container.RID()), rid, r.ETag(), time.UnixMicro(r.container.Time).Unix())
}

// listRanges is read as a change feed, until it answers 304.
func (s *Server) listRanges(c *call) error {
	container, err := s.service.Container(c.context(), c.container())
	if err != nil {
		return err
	}
	only := wholeRange{container}
	c.w.Header().Set("Etag", only.ETag())
	if c.header("If-None-Match") == only.ETag() {
		return c.sendNothing(http.StatusNotModified)
	}
	return sendPage(c, container.RID(), "PartitionKeyRanges", []wholeRange{only}, "")
}
