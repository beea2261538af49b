package orders_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/freshetdb/freshet/internal/orders"
)

func TestOrdersAreRepeatableJSONOfAboutOneKilobyte(t *testing.T) {
	const count = 1000
	size := 0
	for n := range count {
		order := orders.Append(nil, n, 0)
		if !json.Valid(order) || !bytes.Equal(order, orders.Append(nil, n, 0)) || bytes.Equal(order, orders.Append(nil, n, 1)) {
			t.Fatalf("order %d: %s", n, order)
		}
		size += len(order)
	}
	if mean := size / count; mean < 975 || mean > 1075 {
		t.Errorf("mean size is %d bytes", mean)
	}
}
