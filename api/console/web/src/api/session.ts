import { signal } from "@preact/signals";

export interface NodeInfo {
  keyName: string;
  readOnly: boolean;
  /** The database that the key is limited to, if any. */
  database: string;
  engines: string[];
  sources: string[];
  postgres: string;
  tls: boolean;
}

export interface Session extends NodeInfo {
  key: string;
}

/** Only this browser tab has the key, and it goes when the tab is closed. */
export const keyItem = "freshet.key";

export const session = signal<Session | undefined>(undefined);

export function mayWrite(): boolean {
  return session.value?.readOnly === false;
}

/** Loads the page anew, so that nothing that the key has read stays in memory. */
export function endSession(): void {
  sessionStorage.removeItem(keyItem);
  location.reload();
}
