package guard

import "github.com/freshetdb/freshet/query/duckdb/sqltext"

// listingFor returns the query that stands for SHOW TABLES and its kin, or nothing.
func listingFor(ts tokens) string {
	ts = ts.unterminated()
	const tables = "SELECT database, name, kind FROM sys.tables "
	switch show := ts.at(0).is("show"); {
	case show && len(ts) == 2 && ts[1].is("tables"), show && len(ts) == 3 && ts[1].is("all") && ts[2].is("tables"):
		return tables + "ORDER BY ALL"
	case show && len(ts) == 4 && ts[1].is("tables") && ts[2].is("from"):
		return tables + "WHERE lower(database) = lower(" + sqltext.String(ts[3].name()) + ") ORDER BY ALL"
	case show && len(ts) == 2 && ts[1].is("databases", "schemas"):
		return "SELECT database FROM sys.databases ORDER BY ALL"
	}
	return ""
}
