import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Button } from "../ui/controls.tsx";
import { count } from "../ui/format.ts";
import { type Json, kindOf, members, plain } from "./text.ts";

const step = 200;

/** A value whose objects and arrays unfold. The first few levels start open. */
export function Tree({ name, value, levels }: { name: string; value: Json; levels: number }): JSX.Element {
  const inside = useMemo(() => members(value), [value]);
  const [isOpen, setOpen] = useState(levels > 0);
  const [shown, setShown] = useState(step);
  const label = <span class="key">{name}</span>;
  if (inside.length === 0)
    return (
      <div class="leaf">
        {label} <span class={kindOf(value)}>{plain(value) || '""'}</span>
      </div>
    );
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {label} <span class="null">{count(inside.length, kindOf(value) === "array" ? "item" : "field")}</span>
      </summary>
      {isOpen &&
        inside
          .slice(0, shown)
          .map((member, i) => (
            <Tree
              key={i}
              name={member.key ? plain(member.key) : String(i + 1)}
              value={member.value}
              levels={levels - 1}
            />
          ))}
      {isOpen && shown < inside.length && <Button label="Show more" onClick={() => setShown(shown + step)} />}
    </details>
  );
}
