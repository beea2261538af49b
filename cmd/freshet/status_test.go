package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
)

func TestStatusNamesOnlyAContainersFirstWidenings(t *testing.T) {
	column := wire.SchemaColumn{Path: "/zip", Notes: []wire.SchemaNote{{Text: "mixed"}}}
	var out strings.Builder
	err := printStatus(&out, wire.Status{Containers: []wire.ContainerStatus{
		{Database: "shop", Container: "orders", WidenedToText: slices.Repeat([]wire.SchemaColumn{column}, 200)},
	}})
	if text := out.String(); err != nil || strings.Count(text, "/zip") != 3 || !strings.Contains(text, "197 more") {
		t.Errorf("got %v and\n%s", err, text)
	}
}
