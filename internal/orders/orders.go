// Package orders generates the nested shop orders, of about 1 KB each, that the demo, tests and benchmarks load.
package orders

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

var (
	places = [][2]string{
		{"Japan", "Osaka"}, {"Japan", "Tokyo"}, {"Brazil", "Recife"}, {"Germany", "Köln"}, {"Germany", "Hamburg"},
		{"Kenya", "Nairobi"}, {"India", "Pune"}, {"India", "Kochi"}, {"India", "Jaipur"}, {"Canada", "Québec"},
	}
	categories = []string{"books", "garden", "kitchen", "music", "outdoor", "tools", "toys"}
	statuses   = []string{"placed", "paid", "shipped", "shipped", "delivered", "delivered", "delivered", "returned"}
	methods    = []string{"card", "card", "transfer", "wallet"}
	tiers      = []string{"basic", "basic", "basic", "silver", "gold"}
	words      = []string{
		"amber", "brisk", "cedar", "delta", "ember", "fjord", "grove", "harbor", "inlet", "juniper", "kelp", "lagoon",
		"meadow", "north", "otter", "pebble", "quartz", "river", "spring", "timber", "upland", "valley", "willow", "yarrow",
	}
)

// ID returns the id of the nth order.
func ID(n int) string { return "order-" + strconv.Itoa(n) }

// Append appends the nth order as JSON. The same number and revision always give the same document.
func Append(dst []byte, n, revision int) []byte {
	random := rand.New(rand.NewPCG(uint64(n), uint64(revision)))
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	place, customer := places[random.IntN(len(places))], random.IntN(100_000)
	placed := time.Unix(1_767_225_600+random.Int64N(365*86_400), 0).UTC().Format(time.RFC3339)

	dst = fmt.Appendf(dst, `{"id":"%s","status":"%s","placedAt":"%s","gift":%t,`, ID(n), pick(statuses), placed, random.IntN(10) == 0)
	dst = fmt.Appendf(dst, `"customer":{"number":%d,"email":"customer%d@example.com","tier":"%s",`, customer, customer, pick(tiers))
	dst = fmt.Appendf(dst, `"address":{"country":"%s","city":"%s","street":"%d %s road","postcode":"%05d"}},`,
		place[0], place[1], 1+random.IntN(400), pick(words), random.IntN(100_000))
	dst = fmt.Appendf(dst, `"payment":{"method":"%s","reference":"%016x%016x"},"items":[`, pick(methods), random.Uint64(), random.Uint64())
	totalCents := 0
	for i := range 3 + random.IntN(4) {
		if i > 0 {
			dst = append(dst, ',')
		}
		product, quantity := random.IntN(20_000), 1+random.IntN(4)
		cents := 199 + product*7919%15_000
		totalCents += cents * quantity
		dst = fmt.Appendf(dst, `{"sku":"SKU-%05d","title":"%s %s","category":"%s","quantity":%d,"price":%d.%02d}`,
			product, words[product%len(words)], words[product/len(words)%len(words)], categories[product%len(categories)],
			quantity, cents/100, cents%100)
	}
	dst = fmt.Appendf(dst, `],"total":%d.%02d,"tags":["%s","%s"],"note":"`, totalCents/100, totalCents%100, pick(words), pick(words))
	for range 35 {
		dst = append(append(dst, pick(words)...), ' ')
	}
	return append(dst[:len(dst)-1], `"}`...)
}
