import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";

interface ButtonProps {
  label: string;
  icon?: LucideIcon;
  /** A quiet button shows only its icon. */
  look?: "primary" | "danger" | "quiet";
  hint?: string;
  disabled?: boolean;
  /** Without it, the button submits its form. */
  onClick?: () => unknown;
}

export function Button({ label, icon: Icon, look, hint, disabled, onClick }: ButtonProps): JSX.Element {
  const isQuiet = look === "quiet";
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={`button ${look ?? ""}`}
      aria-label={label}
      title={hint ?? (isQuiet ? label : undefined)}
      disabled={disabled}
      onClick={onClick}
    >
      {Icon && <Icon />}
      {!isQuiet && label}
    </button>
  );
}

interface FieldProps {
  label: string;
  value: string;
  onChange(value: string): void;
  hint?: string;
  placeholder?: string;
  type?: "password" | "number";
  required?: boolean;
  /** Suggestions, which the user need not take. */
  list?: string;
}

export function Field({ label, hint, onChange, type, ...rest }: FieldProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        {...rest}
        {...(type && { type: type as "number" })}
        autocomplete="off"
        spellcheck={false}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      {hint && <small>{hint}</small>}
    </label>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  /** Each is a value, or a value and its label. */
  options: readonly (string | readonly [string, string])[];
  onChange(value: string): void;
}

export function Choice({ label, value, options, onChange }: ChoiceProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {options.map((option) => {
          const [id, text] = typeof option === "string" ? [option, option] : option;
          return (
            <option key={id} value={id}>
              {text}
            </option>
          );
        })}
      </select>
    </label>
  );
}

export function Check(props: { label: string; checked: boolean; onChange(checked: boolean): void }): JSX.Element {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

export function Form(props: { class: string; onSubmit(): unknown; children: ComponentChildren }): JSX.Element {
  const submit = (event: Event): void => {
    event.preventDefault();
    props.onSubmit();
  };
  return (
    <form class={props.class} onSubmit={submit}>
      {props.children}
    </form>
  );
}
