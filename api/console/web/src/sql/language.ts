import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { keywordCompletionSource, SQLDialect } from "@codemirror/lang-sql";
import type { Extension } from "@codemirror/state";
import { keymap, placeholder } from "@codemirror/view";
import { catalog } from "../api/catalog.ts";
import { identifier, type Name, sqlName } from "../api/names.ts";
import { type Column, systemRows } from "../api/sql.ts";

const dialect = SQLDialect.define({
  keywords:
    `all analyze and anti as asc asof at between bulk by case cast create cross data_source desc describe distinct drop
    else end except exclude exists explain external filter from full group having if ilike in inner intersect interval is join
    lateral left like limit not nulls offset on openrowset or order outer over partition pivot qualify recursive replace right
    sample select semi show summarize table then union unpivot using values view when where window with`.replace(
      /\s+/g,
      " ",
    ),
  builtin:
    "avg coalesce count date_trunc documents len lower max median min now round strftime sum time_bucket unnest upper",
  types: "bigint boolean date decimal double hugeint integer json timestamp varchar",
  doubleDollarQuotedStrings: true,
});

const systemViews =
  "columns containers databases feed_groups files history misfits queries scans sync table_columns tables".split(" ");

const columnsByTable = new Map<string, Promise<Completion[]>>();

/** Columns come and go with the documents, so they are read anew on each visit to the page. */
export function forgetColumns(): void {
  columnsByTable.clear();
}

function columnsOf(table: Name): Promise<Completion[]> {
  const topLevel = 'SELECT name, type FROM sys.table_columns WHERE database = $1 AND "table" = $2';
  const nested =
    "SELECT name, type FROM sys.columns WHERE database = $1 AND container = $2 AND regexp_full_match(name, '\\w+(\\.\\w+)+')";
  const read = async (sql: string, spell: (name: string) => string): Promise<Completion[]> =>
    (await systemRows<Column>(sql, table.database, table.name).catch(() => [])).map(({ name, type }) => ({
      label: spell(name),
      detail: type.toLowerCase().replace(/^(struct|map)\(.*\)/, "$1"),
      boost: 2,
    }));
  const columns =
    columnsByTable.get(sqlName(table)) ??
    Promise.all([read(topLevel, identifier), read(nested, String)]).then((both) => both.flat());
  columnsByTable.set(sqlName(table), columns);
  return columns;
}

/** Offers every table, and the columns of those that the statement mentions. */
async function completeName(context: CompletionContext): Promise<CompletionResult | null> {
  const typed = context.matchBefore(/[\w.]*/);
  if (!typed || (!typed.text && !context.explicit) || /^\d/.test(typed.text)) return null;
  const entries = catalog.value?.entries ?? [];
  const text = context.state.doc.toString().toLowerCase();
  const mentioned = entries.filter(({ name }) => text.includes(name.toLowerCase()));
  const options: Completion[] = [
    ...(await Promise.all(mentioned.map(columnsOf))).flat(),
    ...entries.map((entry) => ({ label: sqlName(entry), detail: entry.kind, boost: 1 })),
    ...systemViews.map((name) => ({ label: `sys.${name}`, detail: "system view", boost: -1 })),
  ];
  const qualifier = typed.text.slice(0, typed.text.indexOf(".") + 1).toLowerCase();
  const isAlias = !options.some(({ label }) => label.toLowerCase().startsWith(qualifier));
  return { from: typed.from + (isAlias ? qualifier.length : 0), options, validFor: /^\w*$/ };
}

export const sqlLanguage: Extension = [
  dialect.language,
  autocompletion({ icons: false, override: [completeName, keywordCompletionSource(dialect, true)] }),
  keymap.of([{ key: "Tab", run: acceptCompletion }]),
  placeholder("SELECT * FROM database.container"),
];
