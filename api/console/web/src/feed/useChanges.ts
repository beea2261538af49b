import { useEffect, useState } from "preact/hooks";
import { type Change, followFeed, parseChange } from "../api/feed.ts";
import { messageOf } from "../api/http.ts";
import type { Name } from "../api/names.ts";
import type { Json } from "../json/text.ts";
import { repeat } from "../ui/hooks.ts";

export const keptChanges = 200;

export interface Followed {
  /** The newest first. */
  changes: Change[];
  total: number;
  isConnected: boolean;
  error: string;
}

const nothing: Followed = { changes: [], total: 0, isConnected: false, error: "" };

/** Follows a feed, and resumes where it broke off. However fast changes come, the page is drawn four times a second. */
export function useChanges(container: Name, from: string): Followed {
  const [state, setState] = useState(nothing);
  useEffect(() => {
    const following = new AbortController();
    const update = (change: Partial<Followed>): unknown =>
      following.signal.aborted || setState((before) => ({ ...before, ...change }));
    let position = from;
    let arrived: Json[] = [];
    let total = 0;
    const follow = (): Promise<unknown> =>
      followFeed(container, position, {
        signal: following.signal,
        onOpen: () => update({ isConnected: true, error: "" }),
        onEvent(token, data) {
          position = token;
          if (!data) return;
          total++;
          if (arrived.push(data) > 2 * keptChanges) arrived = arrived.slice(-keptChanges);
        },
      }).catch((error: unknown) => update({ isConnected: false, error: messageOf(error) }));
    const show = async (): Promise<void> => {
      const fresh = arrived.splice(0).slice(-keptChanges).map(parseChange).reverse();
      if (fresh.length > 0)
        setState((before) => ({ ...before, total, changes: [...fresh, ...before.changes].slice(0, keptChanges) }));
    };
    setState(nothing);
    const stops = [repeat(follow, 2000), repeat(show, 250), () => following.abort()];
    return () => {
      for (const stop of stops) stop();
    };
  }, [from]);
  return state;
}
