// Documents and results stay JSON text from the node to the page and back. JSON.parse would round big integers,
// reorder keys that are numbers and drop repeated ones.
import { createScanner } from "jsonc-parser";

/** The text of one JSON value, with no white space around it. */
export type Json = string;

export type Kind = "object" | "array" | "string" | "number" | "boolean" | "null";

export interface Member {
  /** The key with its quotes; empty in an array. */
  key: Json;
  value: Json;
}

const kinds: Record<string, Kind> = {
  "{": "object",
  "[": "array",
  '"': "string",
  t: "boolean",
  f: "boolean",
  n: "null",
};

export function kindOf(value: Json): Kind {
  return kinds[value.charAt(0)] ?? "number";
}

export function isNested(value: Json): boolean {
  return value.startsWith("{") || value.startsWith("[");
}

/** Splits an object or an array. If the text is cut off, so is the last member. */
export function members(whole: Json): Member[] {
  const found: Member[] = [];
  if (!isNested(whole)) return found;
  const scanner = createScanner(whole, true);
  let key = "";
  let start = 1;
  let depth = 0;
  const take = (end: number): Json => {
    const text = whole.slice(start, end).trim();
    start = end + 1;
    return text;
  };
  const finishMember = (end: number): void => {
    const value = take(end);
    if (value) found.push({ key, value });
  };
  while (scanner.getPosition() < whole.length) {
    scanner.scan();
    const at = scanner.getTokenOffset();
    const first = whole[at];
    if (first === "{" || first === "[") depth++;
    else if (first === "}" || first === "]") {
      if (--depth === 0) finishMember(at);
    } else if (depth === 1 && first === ":") key = take(at);
    else if (depth === 1 && first === ",") finishMember(at);
  }
  if (depth > 0) finishMember(whole.length);
  return found;
}

export function elements(array: Json): Json[] {
  return members(array).map((member) => member.value);
}

/** Of repeated keys the last counts, as in SQL's columns. */
export function properties(object: Json): Map<string, Json> {
  return new Map(kindOf(object) === "object" ? members(object).map(({ key, value }) => [plain(key), value]) : []);
}

/** A string's content, or any other value's text. */
export function plain(value: Json): string {
  return value.startsWith('"') ? JSON.parse(value) : value;
}

/** Spells out the letters that a writer has escaped, as Python does by default. The value stays the same. */
export function readable(text: Json): Json {
  return text.replace(/\\(?:u[dD][89abAB]..\\u....|u....|.)/g, (escaped) => {
    const character = /^(\\u[\da-f]{4})+$/i.test(escaped) ? plain(`"${escaped}"`) : "";
    return /^(?![\p{ASCII}\p{DI}])[\p{L}\p{M}\p{N}\p{P}\p{S}]$/u.test(character) ? character : escaped;
  });
}

export function indented(value: Json, margin = ""): string {
  const inside = members(value);
  if (inside.length === 0) return value;
  const deeper = `${margin}  `;
  const lines = inside.map((member) => `${deeper}${member.key && `${member.key}: `}${indented(member.value, deeper)}`);
  return `${value.at(0)}\n${lines.join(",\n")}\n${margin}${value.at(-1)}`;
}

export const systemProperties = ["_rid", "_self", "_etag", "_attachments", "_ts"];

/** A document as it is shown and edited. */
export function documentText(document: Json): string {
  return indented(readable(ownPart(document)));
}

/** Leaves out what the node adds to a resource. */
export function ownPart(resource: Json, added = systemProperties): Json {
  const own = members(resource).filter(({ key }) => !added.includes(plain(key)));
  return `{${own.map(({ key, value }) => `${key}:${value}`).join(",")}}`;
}
