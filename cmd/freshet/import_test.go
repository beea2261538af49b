package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/node"
)

func TestImportAndExportCommands(t *testing.T) {
	n, err := node.Start(t.Context(), node.Config{Data: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer n.Close()
	t.Setenv("FRESHET_URL", "http://"+n.HTTPAddress)
	t.Setenv("FRESHET_KEY", string(n.Key))
	rejects := filepath.Join(t.TempDir(), "bad")
	for _, c := range []struct {
		args                   []string
		input, output, failure string
	}{
		{[]string{"import", "a.b", "--delimiter", "tab", "--decimal", "comma"}, "id\tprice\n007\t1,50\n", "1 document stored in a.b\n", ""},
		{[]string{"export", "a.b"}, "", `{"id":"007","price":1.50,"_rid":`, ""},
		{[]string{"import", "a.b", "-", "--upsert"}, `{"id":"007"} {}`, "2 documents stored in a.b: 1 new, 1 replaced, 0 already there\n", ""},
		{[]string{"import", "a.c"}, "{}\n7\n{}", "", "add --rejects FILE\n1 document stored in a.c"},
		{[]string{"import", "a.d", "--rejects", rejects}, "{}\n7\n{}", "note: first rejected: standard input: line 2", "1 record rejected: see " + rejects + "\n2 documents stored in a.d"},
		{[]string{"export", "a.absent"}, "", "", `no container "absent"`},
	} {
		var output strings.Builder
		root := newRootCommand()
		root.SetArgs(c.args)
		root.SetIn(strings.NewReader(c.input))
		root.SetOut(&output)
		root.SetErr(&output)
		err := root.ExecuteContext(t.Context())
		if !strings.HasPrefix(output.String(), c.output) || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s printed %q and returned %v", c.args, &output, err)
		}
	}
}
