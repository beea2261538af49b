import { Copy } from "lucide-preact";
import type { JSX } from "preact";
import type { Entry } from "../api/catalog.ts";
import { sqlName } from "../api/names.ts";
import { session } from "../api/session.ts";
import { Button } from "../ui/controls.tsx";
import { Card } from "../ui/layout.tsx";

function shellWord(text: string): string {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function snippets(container: Entry): [title: string, text: string][] {
  // A JSON string is a Python string too.
  const location = container.status?.location ?? "";
  const forSpark = location.replace(/^s3:/, "s3a:");
  // By default psql checks no certificate.
  const tls = session.value?.tls ? "?sslmode=verify-full" : "";
  const server = shellWord(`postgresql://freshet@${session.value?.postgres}/freshet${tls}`);
  const statement = shellWord(`SELECT * FROM ${sqlName(container)} LIMIT 10`);
  return [
    ["psql", `PGPASSWORD=$FRESHET_KEY psql ${server} \\\n  -c ${statement}`],
    [
      "Polars",
      `import polars as pl\n\ntable = pl.scan_delta(${JSON.stringify(location)})\nprint(table.drop("_doc", "_seq").head().collect())`,
    ],
    [
      "Spark",
      `table = spark.read.format("delta").load(${JSON.stringify(forSpark)})\ntable.drop("_doc", "_seq").show()`,
    ],
    [
      "The feed in a terminal",
      `freshet feed --from now --all-versions --follow -- ${shellWord(`${container.database}.${container.name}`)}`,
    ],
  ];
}

export function Connect({ container }: { container: Entry }): JSX.Element {
  return (
    <div class="cards">
      {snippets(container).map(([title, text]) => (
        // Browsers give the clipboard only to pages from HTTPS or loopback.
        <Card
          key={title}
          title={title}
          action={
            isSecureContext && (
              <Button
                look="quiet"
                icon={Copy}
                label={`Copy for ${title}`}
                onClick={() => navigator.clipboard.writeText(text)}
              />
            )
          }
        >
          <pre class="snippet">{text}</pre>
        </Card>
      ))}
    </div>
  );
}
