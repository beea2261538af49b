import { X } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, Form } from "./controls.tsx";
import { useAction } from "./hooks.ts";
import { Problem } from "./layout.tsx";

interface DialogProps {
  title: string;
  look?: "drawer" | "wide";
  onClose(): void;
  children: ComponentChildren;
}

/** The browser keeps the focus inside it, and gives it back afterwards. */
export function Dialog({ title, look, onClose, children }: DialogProps): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  // Left to the browser, Escape could close the dialog behind its owner's back. The listener is on the window because
  // the focus falls out of the dialog when the button that had it goes away.
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.key !== "Escape" || event.defaultPrevented) return;
      event.preventDefault();
      onClose();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [onClose]);
  return (
    <dialog ref={element} class={look} aria-label={title}>
      <h2>{title}</h2>
      {children}
      <div class="dismiss">
        <Button look="quiet" icon={X} label="Close" onClick={onClose} />
      </div>
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  verb: string;
  isDangerous?: boolean;
  /** The dialog closes if it succeeds, and otherwise shows the error. */
  onSubmit(): Promise<unknown>;
}

export function FormDialog({ verb, isDangerous, onSubmit, children, ...dialog }: FormDialogProps): JSX.Element {
  const action = useAction();
  return (
    <Dialog {...dialog}>
      <Form class="stack" onSubmit={() => action.run(() => onSubmit().then(dialog.onClose))}>
        {children}
        <Problem text={action.error} />
        <footer>
          <Button label="Cancel" onClick={dialog.onClose} />
          <Button label={verb} look={isDangerous ? "danger" : "primary"} />
        </footer>
      </Form>
    </Dialog>
  );
}
