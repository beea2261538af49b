import { elements, type Json, plain, properties } from "../json/text.ts";
import { messageOf, report, request } from "./http.ts";
import { containerPath, type Name } from "./names.ts";

export interface Page {
  documents: Json[];
  continuation: string | null;
}

/** Reads a page of the documents that meet a condition of the document query language. */
export async function findDocuments(container: Name, typed: string, continuation: string | null): Promise<Page> {
  const filter = typed.replace(/^(select\s+\*\s+from\s+c\b\s*)?(where\b\s*)?/i, "");
  const clauses = !filter || /^order\s+by\b/i.test(filter) ? filter : `WHERE ${filter}`;
  const query = `SELECT * FROM c ${clauses}`;
  const response = await request(`${containerPath(container)}/docs`, {
    body: JSON.stringify({ query }),
    headers: { "Content-Type": "application/query+json", ...(continuation && { "x-ms-continuation": continuation }) },
  }).catch((error: unknown) => {
    // The node counts from the start of the query, which the user does not see.
    const added = query.length - typed.length;
    throw new Error(messageOf(error).replace(/at line 1, column (\d+)/, (_, column) => `at column ${column - added}`));
  });
  const documents = elements(properties((await response.text()).trim()).get("Documents") ?? "[]");
  return { documents, continuation: response.headers.get("x-ms-continuation") };
}

export function textProperty(resource: Json, name: string): string {
  return plain(properties(resource).get(name) ?? "");
}

function valueAt(document: Json, path: string): Json {
  let value: Json | undefined = document;
  for (const [, name = ""] of path.matchAll(/\/("(?:[^"\\]|\\.)*"|[^/]*)/g)) {
    value = value && properties(value).get(plain(name));
  }
  return value ?? "{}";
}

/** Sends a request about a stored document, which its partition key and id name. */
async function callOn(container: Name, stored: Json, method: string, body?: Json): Promise<Json> {
  const { partitionKey } = await report<{ partitionKey: { paths: string[] } }>(containerPath(container));
  const key = `[${partitionKey.paths.map((path) => valueAt(stored, path)).join(",")}]`;
  const id = textProperty(stored, "id");
  // A browser resolves these two in a path, even when they are escaped.
  const isDots = id === "." || id === "..";
  const path = isDots
    ? `/${textProperty(stored, "_self")}`
    : `${containerPath(container)}/docs/${encodeURIComponent(id)}`;
  const response = await request(path, {
    method,
    ...(body !== undefined && { body }),
    headers: {
      // A header holds only ASCII.
      "x-ms-documentdb-partitionkey": key.replace(
        /[^ -~]/g,
        (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
      ),
      ...(method !== "GET" && { "If-Match": textProperty(stored, "_etag") }),
    },
  });
  return (await response.text()).trim();
}

export async function createDocument(container: Name, body: Json): Promise<Json> {
  return (await (await request(`${containerPath(container)}/docs`, { body })).text()).trim();
}

export function rereadDocument(container: Name, stored: Json): Promise<Json> {
  return callOn(container, stored, "GET");
}

/** Fails with 412 unless stored is still the current version. So does deleteDocument. */
export function replaceDocument(container: Name, stored: Json, body: Json): Promise<Json> {
  return callOn(container, stored, "PUT", body);
}

export async function deleteDocument(container: Name, stored: Json): Promise<void> {
  await callOn(container, stored, "DELETE");
}
