package console

import (
	"crypto/rand"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/zeebo/xxh3"
)

// policy lets the pages run their own script and call their own node, and nothing else. Trusted types make the browser
// refuse to parse any string as HTML. It ends in style-src so that the page can add its nonce.
const policy = "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; " +
	"frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'; style-src 'self'"

var (
	//go:embed dist
	dist embed.FS
	//go:embed web/index.html
	page string
)

// servePage gives the page a nonce, which the editor needs for the style sheet that it writes.
func servePage(w http.ResponseWriter, _ *http.Request) {
	nonce := rand.Text()
	w.Header().Set("Content-Security-Policy", policy+" 'nonce-"+nonce+"'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, strings.Replace(page, "STYLE_NONCE", nonce, 1)) // fails only if the client has gone
}

// assets serves the built files. A browser asks each time whether its copy still holds, since an upgrade changes them.
func assets() http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := "dist/" + r.PathValue("file")
		content, err := fs.ReadFile(dist, name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, xxh3.Hash(content)))
		http.ServeFileFS(w, r, dist, name)
	}
}
