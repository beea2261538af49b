import { report } from "./http.ts";

export interface Member {
  id: string;
  role: string;
  url?: string;
  version?: string;
  lag: number;
  silent?: boolean;
}

export interface ContainerStatus {
  database: string;
  container: string;
  documents: number;
  sync: boolean;
  location: string;
  /** -1 before the first commit. */
  lakeVersion: number;
  lakeFiles: number;
  lakeBytes: number;
  lagChanges: number;
  lagSeconds: number;
  cause?: string;
}

export interface Status {
  version: string;
  node: string;
  members: Member[] | null;
  containers: ContainerStatus[] | null;
  problems?: string[];
}

export function readStatus(): Promise<Status> {
  return report("/status");
}
