/** A container, a view or an external table. */
export interface Name {
  database: string;
  name: string;
}

export function databasePath(database: string): string {
  return `/dbs/${encodeURIComponent(database)}`;
}

export function containerPath({ database, name }: Name): string {
  return `${databasePath(database)}/colls/${encodeURIComponent(name)}`;
}

const reserved = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization between binary both by case cast check
  collate collation column concurrently constraint create cross default deferrable desc describe distinct do else end
  except false fetch for foreign freeze from full glob group having ilike in initially inner intersect into is isnull
  join lambda lateral leading left like limit natural not notnull null offset on only or order outer overlaps pivot
  pivot_longer pivot_wider placing positional primary qualify references returning right select semi show similar some
  summarize symmetric table tablesample then to trailing true union unique unpack unpivot using variadic verbose when
  where window with`.split(/\s+/),
);

export function identifier(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !reserved.has(name.toLowerCase()) ? name : `"${name.replaceAll('"', '""')}"`;
}

export function sqlName({ database, name }: Name): string {
  return `${identifier(database)}.${identifier(name)}`;
}

export function sqlString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** What "Query this" writes. */
export function firstQuery(table: string): string {
  return `SELECT *\nFROM ${table}\nLIMIT 100`;
}
