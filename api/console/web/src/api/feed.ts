import { type Json, plain, properties } from "../json/text.ts";
import { chunks, request } from "./http.ts";
import { containerPath, type Name } from "./names.ts";

export interface Change {
  seq: string;
  op: string;
  id: string;
  time: string;
  document: Json | undefined;
  previous: Json | undefined;
}

export function parseChange(data: Json): Change {
  const fields = properties(data);
  const text = (name: string): string => plain(fields.get(name) ?? "");
  return {
    seq: text("seq"),
    op: fields.has("purged") ? "purge" : fields.has("expired") ? "expire" : text("op"),
    id: text("id"),
    time: text("ts"),
    document: fields.get("document"),
    previous: fields.get("previous"),
  };
}

export interface FeedWatcher {
  signal: AbortSignal;
  onOpen(): void;
  /** A token without a change reports progress. */
  onEvent(token: string, change: Json | undefined): void;
}

/** Follows every version until the stream fails. EventSource cannot do it, as it sends no key. */
export async function followFeed(container: Name, from: string, watcher: FeedWatcher): Promise<never> {
  const query = new URLSearchParams({ from, allVersions: "true" });
  const response = await request(`${containerPath(container)}/feed?${query}`, { signal: watcher.signal });
  watcher.onOpen();
  let unfinished = "";
  for await (const chunk of chunks(response)) {
    const events = (unfinished + chunk).split("\n\n");
    unfinished = events.pop() ?? "";
    for (const lines of events.map((event) => event.split("\n"))) {
      const field = (name: string): string | undefined =>
        lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
      const [token, data] = [field("id"), field("data")];
      if (field("event") === "error") throw new Error(JSON.parse(data ?? "{}").message);
      if (token) watcher.onEvent(token, data);
    }
  }
  throw new Error("The stream was cut off.");
}
