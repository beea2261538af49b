import { endSession, session } from "./session.ts";

/** An error that the node has answered with. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, body: string) {
    super(body.startsWith('{"') ? JSON.parse(body).message : `The node answered with status ${status}.`);
    this.status = status;
  }
}

export interface Call {
  method?: string;
  body?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export const unreachable = "The node does not answer. Is it still running?";

export function authorization(): string {
  return `Bearer ${session.peek()?.key ?? ""}`;
}

export async function request(path: string, call: Call = {}): Promise<Response> {
  const response = await fetch(path, {
    ...call,
    method: call.method ?? (call.body === undefined ? "GET" : "POST"),
    headers: { Authorization: authorization(), ...call.headers },
    cache: "no-store",
  }).catch((error: unknown) => {
    throw call.signal?.aborted ? error : new Error(unreachable);
  });
  if (response.ok) return response;
  if (response.status === 401 && session.peek()) endSession();
  throw new Refusal(response.status, await response.text());
}

/** For the node's own reports. What holds users' values is read as text: see json/text.ts. */
export async function report<T>(path: string, call?: Call): Promise<T> {
  return (await request(path, call)).json();
}

export async function* chunks(response: Response): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  if (!reader) return;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    reader.cancel().catch(() => {}); // it fails if the stream has, which the caller is told
  }
}

export function isRefusal(error: unknown, status: number): error is Refusal {
  return error instanceof Refusal && error.status === status;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
