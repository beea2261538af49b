import { Pause, Play, Radio } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Change } from "../api/feed.ts";
import type { Name } from "../api/names.ts";
import { Comparison } from "../json/Comparison.tsx";
import { documentText, type Json } from "../json/text.ts";
import { Button, Choice } from "../ui/controls.tsx";
import { clock, count } from "../ui/format.ts";
import { Badge, Empty, Problem } from "../ui/layout.tsx";
import { keptChanges, useChanges } from "./useChanges.ts";

function side(title: string, version: Json | undefined): { title: string; text: string } {
  return { title, text: version ? documentText(version) : "" };
}

function ChangeRow({
  change,
  isChosen,
  onChoose,
}: {
  change: Change;
  isChosen: boolean;
  onChoose(): void;
}): JSX.Element {
  return (
    <button type="button" aria-current={isChosen} onClick={onChoose}>
      <Badge tone={change.op === "create" ? "good" : change.op === "replace" ? "info" : "bad"}>{change.op}</Badge>
      <code>{change.id}</code>
      <small title={`Change ${change.seq}, at ${change.time}`}>
        #{change.seq} · {clock(change.time)}
      </small>
    </button>
  );
}

export function Changes({ container }: { container: Name }): JSX.Element {
  const [from, setFrom] = useState("now");
  const [held, setHeld] = useState<Change[]>();
  const [picked, setPicked] = useState<Change>();
  const followed = useChanges(container, from);
  const changes = held ?? followed.changes;
  const chosen = picked ?? changes[0];
  const release = (): void => {
    setHeld(undefined);
    setPicked(undefined);
  };
  const restart = (start: string): void => {
    release();
    setFrom(start);
  };
  const state = held ? "Paused" : followed.isConnected ? "Following" : "Connecting";
  return (
    <>
      <div class="toolbar">
        <Badge tone={state === "Following" ? "good" : "warn"}>{state}</Badge>
        <span class="muted spacer">
          {count(followed.total, "change")}
          {followed.total > keptChanges && `, of which the last ${keptChanges} are shown`}
        </span>
        <Choice label="From" options={["now", "beginning"]} value={from} onChange={restart} />
        {held ? (
          <Button label="Resume" icon={Play} onClick={release} />
        ) : (
          <Button label="Pause" icon={Pause} onClick={() => setHeld(changes)} />
        )}
      </div>
      <Problem text={followed.error} />
      {chosen ? (
        <div class="changes">
          <nav aria-label="Changes">
            {changes.map((change) => (
              <ChangeRow
                key={change.seq}
                change={change}
                isChosen={change === chosen}
                onChoose={() => setPicked(change)}
              />
            ))}
          </nav>
          <Comparison left={side("Before", chosen.previous)} right={side("After", chosen.document)} />
        </div>
      ) : (
        <Empty icon={Radio} title="Waiting for a change">
          <p>Each write to this container appears here as it is committed, with the document before and after.</p>
        </Empty>
      )}
    </>
  );
}
