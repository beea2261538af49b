import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../api/http.ts";

/** Runs work, and again after each pause while the page is in view, until the returned function is called. */
export function repeat(work: () => Promise<unknown>, pauseMs: number): () => void {
  let isStopped = false;
  let timer = 0;
  const run = async (): Promise<void> => {
    await work();
    if (!isStopped) wait();
  };
  const wait = (): void => {
    timer = window.setTimeout(() => (document.hidden ? wait() : run()), pauseMs);
  };
  void run();
  return () => {
    isStopped = true;
    clearTimeout(timer);
  };
}

export interface Loaded<T> {
  value?: T;
  error?: string;
  reload(): void;
}

interface Reloading {
  everyMs?: number;
  /** A value whose change calls for it. */
  whenever?: unknown;
}

/** Loads a value when the component appears. A component whose subject can change needs a key. */
export function useLoaded<T>(load: () => Promise<T>, { everyMs, whenever }: Reloading = {}): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: string }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let isCurrent = true;
    const once = (): Promise<unknown> =>
      load().then(
        (value) => isCurrent && setState({ value }),
        (error: unknown) => isCurrent && setState((before) => ({ ...before, error: messageOf(error) })),
      );
    const stop = everyMs ? repeat(once, everyMs) : void once();
    return () => {
      isCurrent = false;
      stop?.();
    };
  }, [round, whenever]);
  return { ...state, reload: () => setRound((n) => n + 1) };
}

export interface Action {
  busy: boolean;
  error: string;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** Tracks what a button has started, and does not start it twice. */
export function useAction(): Action {
  const [state, setState] = useState({ busy: false, error: "" });
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    if (state.busy) return;
    setState({ busy: true, error: "" });
    try {
      await work();
      setState({ busy: false, error: "" });
    } catch (error) {
      setState({ busy: false, error: messageOf(error) });
    }
  };
  return { ...state, run };
}
