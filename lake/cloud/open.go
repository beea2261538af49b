package cloud

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/aws/smithy-go"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// stallLimit is how long a request may go without progress. A connection that hangs would stop the sync for good.
const stallLimit = time.Minute

// Open returns the store at a URL such as s3://bucket/prefix?region=eu-west-1. It is meant for lake.Options.OpenURL.
func Open(ctx context.Context, location string) (lake.Store, error) {
	u, err := url.Parse(location)
	if err != nil {
		return nil, fault.New(fault.Invalid, "the lake's URL is malformed: %v", errors.Unwrap(err))
	}
	s := &store{stallLimit: stallLimit, isMissing: missingTest(u.Scheme)}
	if s.isMissing == nil || u.Host == "" || u.User != nil {
		return nil, fault.New(fault.Invalid, "the lake is a folder, s3://BUCKET/PREFIX, azblob://CONTAINER/PREFIX or "+
			"gs://BUCKET/PREFIX, with credentials in the environment")
	}
	prefix := strings.Trim(u.Path, "/")
	u.Path, u.RawPath = "", ""
	// Credentials are renewed under this context for as long as the store is open.
	if s.bucket, err = blob.OpenBucket(context.WithoutCancel(ctx), u.String()); err != nil {
		return nil, fault.New(fault.Invalid, "the lake cannot be opened: %v", err)
	}
	if prefix != "" {
		s.bucket = blob.PrefixedBucket(s.bucket, prefix+"/")
	}
	return s, nil
}

// missingTest returns the test for a service's own word that an object does not exist. gcerrors.NotFound also stands
// for a failed DNS look-up (Azure), a denied request (Google) and a missing bucket, and a table must not look empty then.
func missingTest(scheme string) func(error) bool {
	switch scheme {
	case s3blob.Scheme:
		return func(err error) bool {
			api, ok := errors.AsType[smithy.APIError](err)
			return ok && (api.ErrorCode() == "NoSuchKey" || api.ErrorCode() == "NotFound")
		}
	case azureblob.Scheme:
		return func(err error) bool { return bloberror.HasCode(err, bloberror.BlobNotFound) }
	case gcsblob.Scheme:
		return func(err error) bool { return errors.Is(err, storage.ErrObjectNotExist) }
	}
	return nil
}
