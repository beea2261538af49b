package analytical

import (
	"context"
	"errors"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// LakeVersion is one version of a container's table, as another engine finds it.
type LakeVersion struct {
	Location string
	Version  int64 // or NoVersion
	Layout   *schema.Layout
	Files    int
	Bytes    int64
}

// VersionAt returns the number of the version that time travel shows.
func (p *Point) VersionAt(ctx context.Context, containerID uint64, at At) (int64, error) {
	t, _, err := p.image(ctx, containerID, at)
	if err != nil {
		return 0, err
	}
	if at.Version != nil {
		return *at.Version, nil
	}
	s, err := t.folder.lake.AtTime(ctx, at.Time.UnixMicro())
	if err != nil {
		return 0, err
	}
	return s.Version, nil
}

// LakeSchema returns the columns that other engines find in the table of a container that has just been flushed.
func (ts *Tables) LakeSchema(containerID uint64) (lake.Type, error) {
	c, err := findContainer(ts.config.Source.View(), containerID)
	if err != nil {
		return lake.Type{}, err
	}
	base := ts.table(c).currentBase()
	defer base.release()
	if base == nil || base.version(c.ID) == NoVersion {
		return lake.Type{}, fault.New(fault.Unavailable, "%s has no table yet: try again", c)
	}
	return base.origin.newest.Schema, nil
}

// Hold describes a version that Align or VersionAt gave, and keeps its files from vacuum until the point is closed.
func (p *Point) Hold(ctx context.Context, containerID uint64, version int64) (LakeVersion, error) {
	c, err := findContainer(p.view, containerID)
	if err != nil {
		return LakeVersion{}, err
	}
	t := p.all.table(c)
	img, err := t.imageOfVersion(ctx, version, p.view.Epoch())
	if errors.Is(err, fault.Gone) {
		err = fault.New(fault.Unavailable, "version %d of %s has just left the lake: run the query again", version, c)
	}
	if err != nil {
		return LakeVersion{}, err
	}
	p.onClose(img.release)
	held := LakeVersion{Location: t.folder.lake.Location(), Version: version, Layout: img.layout(), Files: len(img.parts)}
	for _, part := range img.parts {
		held.Bytes += part.file.bytes
	}
	return held, nil
}

func (t *table) imageOfVersion(ctx context.Context, version int64, epoch uint64) (*image, error) {
	if version == NoVersion {
		return newImage(emptyContent())
	}
	base := t.currentBase()
	if base != nil && base.version(t.id) == version {
		return base, nil
	}
	base.release()
	s, err := t.folder.lake.At(ctx, version)
	if err != nil {
		return nil, err
	}
	return t.openVersion(ctx, s, epoch, origin{}, nil)
}
