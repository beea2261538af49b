package sqltext

import "strings"

// Comment measures the comment that s starts with, if any. Block comments nest, as in PostgreSQL, and one that is not
// closed runs to the end of s.
func Comment(s string) (length int, closed bool) {
	switch {
	case strings.HasPrefix(s, "--"):
		if n := strings.IndexAny(s, "\r\n"); n >= 0 {
			return n, true
		}
		return len(s), true
	case strings.HasPrefix(s, "/*"):
		for n, depth := 2, 1; n+1 < len(s); n++ {
			switch s[n : n+2] {
			case "/*":
				depth, n = depth+1, n+1
			case "*/":
				if depth, n = depth-1, n+1; depth == 0 {
					return n + 1, true
				}
			}
		}
		return len(s), false
	}
	return 0, true
}
