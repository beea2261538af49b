package pgwire

import (
	"strings"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
	"github.com/freshetdb/freshet/query/catalog"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// set changes a setting for the session, or if local, for the rest of the transaction.
func (c *connection) set(name, value string, local bool) error {
	if local && c.transaction == nil {
		c.warn(noTransaction, "a local setting can only be made in a transaction block")
		return nil
	}
	if !local && c.transaction != nil {
		if err := c.transaction.lasting.set(name, value); err != nil {
			return err
		}
	}
	return c.settings.set(name, value)
}

func (c *connection) reset(name string, local bool) error {
	if knownSettings[name].check == nil && knownSettings[name].name != "" {
		return nil
	}
	return c.set(name, c.initial[name], local)
}

func (w *words) settingName() (string, error) {
	spelledOut := map[string]string{
		"time zone": timeZoneSetting, "schema": searchPathSetting, "names": "client_encoding",
		"transaction isolation level": "transaction_isolation", "session authorization": "session_authorization",
	}
	for phrase, name := range spelledOut {
		if w.take(phrase) {
			return name, nil
		}
	}
	name, err := w.name()
	for err == nil && w.take(".") {
		var part string
		part, err = w.name()
		name += "." + part
	}
	return strings.ToLower(name), err
}

func (c *connection) parseSet(w *words) (command, error) {
	if form := w.takeAny("transaction", "session characteristics as transaction"); form != "" {
		prefix := "default_"
		if form == "transaction" {
			prefix = ""
		}
		modes, err := parseModes(w, prefix)
		return effect("SET", func() error { return c.setModes(modes) }), err
	}
	local := len(w.rest) > 1 && !w.rest[1].Is("authorization") && w.takeAny("local", "session") == "local"
	name, err := w.settingName()
	if err != nil {
		return command{}, err
	}
	if w.takeAny("to", "="); w.take("default") || name == timeZoneSetting && w.take("local") {
		return effect("SET", func() error { return c.reset(name, local) }), nil
	}
	var items []string
	for more := true; more; more = w.take(",") {
		sign := w.takeAny("-", "+")
		if len(w.rest) == 0 || !w.rest[0].IsName() && w.rest[0].Kind != dialect.String && w.rest[0].Kind != dialect.Number {
			return command{}, w.unexpected()
		}
		item := sign + w.rest[0].Value()
		if name == searchPathSetting {
			item = catalog.QuoteName(item)
		}
		items, w.rest = append(items, item), w.rest[1:]
	}
	return effect("SET", func() error { return c.set(name, strings.Join(items, ", "), local) }), nil
}

func (c *connection) parseReset(w *words) (command, error) {
	if w.take("all") {
		return effect("RESET", func() error {
			if c.settings = c.initial.clone(); c.transaction != nil {
				c.transaction.lasting = c.initial.clone()
			}
			return nil
		}), nil
	}
	name, err := w.settingName()
	return effect("RESET", func() error { return c.reset(name, false) }), err
}

// parseShow turns SHOW into a query. What names no setting, such as SHOW TABLES, is the engine's.
func (c *connection) parseShow(w *words) (command, error) {
	name, err := w.settingName()
	var sql string
	switch _, exists := c.settings[name]; {
	case err == nil && len(w.rest) == 0 && name == "all":
		sql = "SELECT name, setting, short_desc AS description FROM pg_settings"
	case err == nil && len(w.rest) == 0 && exists:
		sql = "SELECT current_setting(" + sqltext.String(name) + ") AS " + sqltext.Name(settingName(name))
	case err == nil && len(w.rest) == 0 && !strings.Contains(name, ".") && name != "tables" && name != "databases" && name != "schemas":
		return command{}, errUnknownSetting(name)
	default:
		w.rest = nil
		return command{query: w.statement, tag: "SHOW"}, nil
	}
	query, err := parseOne(sql)
	return command{query: query, tag: "SHOW"}, err
}
