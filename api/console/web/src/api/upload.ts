import { authorization, Refusal, unreachable } from "./http.ts";
import type { Name } from "./names.ts";

/** These are the flags of `freshet import`. */
export interface ImportOptions {
  id: string;
  newIds: boolean;
  upsert: boolean;
  skipBad: boolean;
  records: string;
  format: string;
  encoding: string;
  csv: {
    delimiter: string;
    decimal: string;
    dates: string;
    headerLine: number;
    noHeader: boolean;
    text: string[];
    null: string[];
    allRows: boolean;
  };
}

export interface ImportEvent {
  created: number;
  replaced: number;
  unchanged: number;
  rejected: number;
  /** Of the file that has been read; 0 if unknown. */
  fraction: number;
  note?: string;
  done?: boolean;
  error?: string;
  rejects?: { position: number; reason: string }[];
}

export interface ImportWatcher {
  signal: AbortSignal;
  onUpload(fraction: number): void;
  onEvent(event: ImportEvent): void;
}

/** Sends a file to the node's importer. It uses XMLHttpRequest, as fetch reports no progress of an upload. */
export function importFile(container: Name, file: File, options: ImportOptions, watcher: ImportWatcher): Promise<void> {
  const described = { ...options, database: container.database, container: container.name, file: file.name };
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    let read = 0;
    const readEvents = (): void => {
      const end = call.responseText.lastIndexOf("\n") + 1;
      for (const line of call.responseText.slice(read, end).split("\n")) if (line) watcher.onEvent(JSON.parse(line));
      read = end;
    };
    call.open("POST", `api/import?${new URLSearchParams({ request: JSON.stringify(described) })}`);
    call.setRequestHeader("Authorization", authorization());
    call.upload.onprogress = ({ loaded, total }) => watcher.onUpload(total ? loaded / total : 1);
    call.onprogress = () => call.status === 200 && readEvents();
    call.onload = () =>
      call.status === 200 ? resolve(readEvents()) : reject(new Refusal(call.status, call.responseText));
    call.onerror = () => reject(new Error(unreachable));
    call.onabort = () => reject(new Error("Stopped. Importing the same file again goes on without making duplicates."));
    watcher.signal.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}
