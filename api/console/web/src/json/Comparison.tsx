import { diffLines } from "diff";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

interface Side {
  title: string;
  /** Empty if there is no such version. */
  text: string;
}

/** Two versions side by side, with the lines marked that differ. */
export function Comparison({ left, right }: { left: Side; right: Side }): JSX.Element {
  const parts = useMemo(() => diffLines(left.text, right.text, { timeout: 300 }), [left.text, right.text]);
  const pane = ({ title, text }: Side, Mark: "del" | "ins"): JSX.Element => (
    <section aria-label={title}>
      <h3>{title}</h3>
      <pre>
        {!text && <span class="null">No document</span>}
        {parts
          ?.filter((part) => !(Mark === "del" ? part.added : part.removed))
          .map((part, i) => (part.added || part.removed ? <Mark key={i}>{part.value}</Mark> : part.value)) ?? text}
      </pre>
    </section>
  );
  return (
    <div class="comparison">
      {pane(left, "del")}
      {pane(right, "ins")}
    </div>
  );
}
