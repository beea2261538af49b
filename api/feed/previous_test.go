package feed

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestPreviousImagesInRunsAndAtRandom(t *testing.T) {
	const documents = 200
	n, random := newNode(t, Options{}), rand.New(rand.NewPCG(1, 2))
	current := map[int]string{}
	write := func(id int) (want string) {
		value := fmt.Sprint(n.position())
		n.write(fmt.Sprintf(`{"id":"%d","key":"k","value":%q}`, id, value))
		want, current[id] = value+"<"+current[id], value
		return want
	}
	for i := range 2 * documents {
		write(i % (documents * 3 / 4)) // so that compaction leaves holes
		write(i % documents)
	}
	from := n.want(request{From: "now"}, "").token
	n.compact(n.position())
	var want []string
	for id, i := 0, 0; i < 10*documents; i++ {
		if id++; random.IntN(30) == 0 {
			id += random.IntN(documents)
		}
		want = append(want, write(id%documents))
	}
	n.want(request{From: from, AllVersions: true}, strings.Join(want, " "))
}
