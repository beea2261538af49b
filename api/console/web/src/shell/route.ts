import { signal } from "@preact/signals";

// The place is in the fragment, as #/data/shop/orders/schema, so that names stay out of a proxy's log.
function current(): string[] {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}

export const route = signal(current());

/** The code of the sign-in link that the address is, if it is one. */
export function linkCode(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get("code");
}

addEventListener("hashchange", () => {
  // A pasted link may be for another key than this page has.
  if (linkCode()) location.reload();
  else route.value = current();
});

export function href(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function go(...parts: string[]): void {
  location.hash = href(...parts);
}
