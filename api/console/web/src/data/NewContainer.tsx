import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { catalog, refreshContainers } from "../api/catalog.ts";
import { isRefusal, request } from "../api/http.ts";
import { databasePath } from "../api/names.ts";
import { go } from "../shell/route.ts";
import { Field } from "../ui/controls.tsx";
import { FormDialog } from "../ui/Dialog.tsx";

export function NewContainer(props: { database: string; onClose(): void }): JSX.Element {
  const [database, setDatabase] = useState(props.database);
  const [name, setName] = useState("");
  const [key, setKey] = useState("/id");

  const create = async (): Promise<void> => {
    const paths = key.split(",").map((path) => path.trim());
    const partitionKey = paths.length > 1 ? { paths, kind: "MultiHash", version: 2 } : { paths };
    const post = (): Promise<unknown> =>
      request(`${databasePath(database)}/colls`, { body: JSON.stringify({ id: name, partitionKey }) });
    await post().catch(async (error: unknown) => {
      if (!isRefusal(error, 404)) throw error;
      await request("/dbs", { body: JSON.stringify({ id: database }) });
      await post();
    });
    await refreshContainers();
    go("data", database, name);
  };

  return (
    <FormDialog title="New container" verb="Create" onSubmit={create} onClose={props.onClose}>
      <Field
        label="Database"
        required
        list="databases"
        value={database}
        onChange={setDatabase}
        placeholder="shop"
        hint="It is made if it does not exist."
      />
      <datalist id="databases">
        {catalog.value?.databases.map((known) => (
          <option key={known} value={known} />
        ))}
      </datalist>
      <Field label="Name" required value={name} onChange={setName} placeholder="orders" />
      <Field
        label="Partition key"
        required
        value={key}
        onChange={setKey}
        hint="Up to three paths, separated by commas. It cannot change later."
      />
    </FormDialog>
  );
}
