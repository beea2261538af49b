//go:build nocloud

package main

import (
	"context"
	"errors"

	"github.com/freshetdb/freshet/lake"
)

// openObjectStore stands in for the vendors' SDKs, which are half of the packages to compile.
func openObjectStore(context.Context, string) (lake.Store, error) {
	return nil, errors.New("this freshet was built with the tag nocloud, and reaches no object store")
}
