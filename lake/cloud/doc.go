// Package cloud keeps a lake in Amazon S3, Azure Blob Storage, Google Cloud Storage or a store compatible with one.
//
// It is a package of its own because the vendors' SDKs are slow to link. Its stores may be used concurrently.
// Settings and credentials are described in docs/object-stores.md.
package cloud
