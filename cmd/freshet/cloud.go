//go:build !nocloud

package main

import (
	"context"

	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/cloud"
)

func openObjectStore(ctx context.Context, url string) (lake.Store, error) {
	return cloud.Open(ctx, url)
}
