import { type Signal, signal } from "@preact/signals";

/** A value that this browser keeps between visits, and that its other tabs see. */
export function stored<T>(name: string, initial: T): Signal<T> {
  const item = `freshet.v1.${name}`;
  const value = signal<T>(JSON.parse(localStorage.getItem(item) ?? "null") ?? initial);
  // Writing back what another tab has sent could undo that tab's next change.
  let inStorage = JSON.stringify(value.peek());
  value.subscribe((next) => {
    const text = JSON.stringify(next);
    if (text !== inStorage) localStorage.setItem(item, text);
    inStorage = text;
  });
  addEventListener("storage", (event) => {
    if (event.key !== item || !event.newValue) return;
    inStorage = event.newValue;
    value.value = JSON.parse(inStorage);
  });
  return value;
}
