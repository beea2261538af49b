import type { JSX } from "preact";
import type { ImportOptions } from "../api/upload.ts";
import { Check, Choice, Field } from "../ui/controls.tsx";

export const defaultOptions: ImportOptions = {
  id: "",
  newIds: false,
  upsert: false,
  skipBad: false,
  records: "",
  format: "",
  encoding: "",
  csv: { delimiter: "", decimal: "", dates: "", headerLine: 0, noHeader: false, text: [], null: [], allRows: false },
};

const automatic = ["", "Automatic"] as const;

/** The labels name the flags of `freshet import`, since the importer's messages do. */
export function ImportOptionsForm({
  options,
  onChange,
}: {
  options: ImportOptions;
  onChange(next: ImportOptions): void;
}): JSX.Element {
  const { csv } = options;
  const set = (change: Partial<ImportOptions>): void => onChange({ ...options, ...change });
  const setCsv = (change: Partial<ImportOptions["csv"]>): void => set({ csv: { ...csv, ...change } });
  return (
    <>
      <Check
        label="Replace documents that differ (--upsert)"
        checked={options.upsert}
        onChange={(upsert) => set({ upsert })}
      />
      <Check
        label="Skip bad records and list them (--rejects)"
        checked={options.skipBad}
        onChange={(skipBad) => set({ skipBad })}
      />
      <details>
        <summary>More options</summary>
        <div class="fields">
          <Field label="Id from (--id)" placeholder="id" value={options.id} onChange={(id) => set({ id })} />
          <Field
            label="Records at (--records)"
            placeholder="/data/items"
            value={options.records}
            onChange={(records) => set({ records })}
          />
          <Field
            label="Encoding (--encoding)"
            placeholder="utf-8"
            value={options.encoding}
            onChange={(encoding) => set({ encoding })}
          />
          <Choice
            label="Format (--format)"
            options={[automatic, "json", "csv", "parquet"]}
            value={options.format}
            onChange={(format) => set({ format })}
          />
          <Choice
            label="Decimal mark (--decimal)"
            options={[automatic, "point", "comma"]}
            value={csv.decimal}
            onChange={(decimal) => setCsv({ decimal })}
          />
          <Choice
            label="Dates (--dates)"
            options={[automatic, "dmy", "mdy"]}
            value={csv.dates}
            onChange={(dates) => setCsv({ dates })}
          />
          <Choice
            label="Delimiter (--delimiter)"
            options={[automatic, ",", ";", "|", ":", ["\t", "tab"], [" ", "space"]]}
            value={csv.delimiter}
            onChange={(delimiter) => setCsv({ delimiter })}
          />
          <Field
            label="Header line (--header-line)"
            type="number"
            value={String(csv.headerLine || "")}
            onChange={(line) => setCsv({ headerLine: Number(line) })}
          />
          <Field
            label="Keep as text (--text)"
            placeholder="zip,phone or *"
            value={csv.text.join(",")}
            onChange={(names) => setCsv({ text: names ? names.split(",") : [] })}
          />
          <Field
            label="Means no value (--null)"
            placeholder="NA,-"
            value={csv.null.join(",")}
            onChange={(texts) => setCsv({ null: texts ? texts.split(",") : [] })}
          />
          <Check label="New ids (--new-ids)" checked={options.newIds} onChange={(newIds) => set({ newIds })} />
          <Check label="Keep totals (--all-rows)" checked={csv.allRows} onChange={(allRows) => setCsv({ allRows })} />
          <Check label="No header (--no-header)" checked={csv.noHeader} onChange={(noHeader) => setCsv({ noHeader })} />
        </div>
      </details>
    </>
  );
}
