package main

import (
	"testing"

	"github.com/freshetdb/freshet/bench/system"
)

func TestARevisedOrderIsTheSameInJSONAndBSON(t *testing.T) {
	all := generateOrders(200)
	plain, encoded := &reviser{orders: all}, &reviser{orders: all.encodedFor(&system.Collection{})}
	for n := range all.size() {
		want, _ := plain.revise(nil, n)
		document, _ := encoded.revise(nil, n)
		got, err := system.JSONOf(document)
		if err != nil || !sameDocument(got, want) || sameDocument(got, all.document(n)) {
			t.Fatalf("got %s, %v\nwant %s", got, err, want)
		}
	}
}
