import { closeBrackets, closeBracketsKeymap, closeCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type Extension, Prec, type Transaction } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { JSX, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface EditorProps {
  label: string;
  value: string;
  language: Extension;
  autofocus?: boolean;
  view?: RefObject<EditorView | null>;
  onChange(value: string): void;
  /** On Ctrl-Enter. */
  onSubmit(): unknown;
}

/** Left to replace highlighted text, Chromium would carry its colour over in an inline style, which the policy refuses. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data: text }, view) {
    const { from, to } = view.state.selection.main;
    if (inputType !== "insertText" || !text || from === to) return false;
    const insert = (): Transaction =>
      view.state.update(view.state.replaceSelection(text), { userEvent: "input.type", scrollIntoView: true });
    // A bracket or a quote goes around the selection.
    const isHandled = view.state.facet(EditorView.inputHandler).some((handle) => handle(view, from, to, text, insert));
    if (!isHandled) view.dispatch(insert());
    return true;
  },
});

const basics: Extension = [
  typeOverSelection,
  EditorView.cspNonce.of(document.querySelector("script")?.nonce ?? ""),
  lineNumbers(),
  history(),
  highlightSpecialChars(),
  bracketMatching(),
  closeBrackets(),
  indentOnInput(),
  syntaxHighlighting(classHighlighter),
  // Tab is left to move the focus.
  keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
];

export function Editor(props: EditorProps): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  const ownView = useRef<EditorView>(null);
  const view = props.view ?? ownView;
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const submit = (target: EditorView): boolean => {
      closeCompletion(target);
      latest.current.onSubmit();
      return true;
    };
    const editor = new EditorView({
      doc: props.value,
      extensions: [
        basics,
        props.language,
        Prec.highest(keymap.of([{ key: "Mod-Enter", run: submit }])),
        EditorView.contentAttributes.of({ "aria-label": props.label }),
        EditorView.updateListener.of(
          (update) => update.docChanged && latest.current.onChange(update.state.doc.toString()),
        ),
      ],
    });
    parent.current?.append(editor.dom);
    view.current = editor;
    // Only after a dialog around it has opened.
    if (props.autofocus) queueMicrotask(() => editor.focus());
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    const text = view.current?.state.doc;
    if (text && text.toString() !== props.value)
      view.current?.dispatch({ changes: { from: 0, to: text.length, insert: props.value } });
  }, [props.value]);

  return <div class="editor" ref={parent} />;
}
