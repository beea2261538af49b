import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

interface DropZoneProps {
  enabled: boolean;
  onDrop(files: File[]): void;
  children: ComponentChildren;
}

/** Takes files that are dropped anywhere on the page, which the browser would otherwise leave in order to open them. */
export function DropZone({ enabled, onDrop, children }: DropZoneProps): JSX.Element {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const handle = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      const isOpen = enabled && !document.querySelector("dialog[open]");
      setOver(isOpen && event.type === "dragover");
      if (isOpen && event.type === "drop") onDrop([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, handle, { signal: listening.signal });
    return () => listening.abort();
  }, [enabled]);
  return (
    <div class="fill">
      {children}
      {isOver && <div class="drop-target">Drop to import</div>}
    </div>
  );
}
