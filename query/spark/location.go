package spark

import (
	"strings"

	"github.com/freshetdb/freshet/lake"
)

// Location returns the name by which Spark knows a path or URL of the lake or of an external source. It is a Hadoop
// path, which takes no percent escapes.
func Location(location string) string {
	if rest, ok := strings.CutPrefix(location, "s3://"); ok {
		return "s3a://" + rest
	}
	if !lake.IsURL(location) {
		return "file://" + location // a bare path would be one of the cluster's default file system
	}
	return location
}
