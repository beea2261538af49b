import { CircleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import type { Loaded } from "./hooks.ts";

interface Parent {
  children?: ComponentChildren;
}

export function Empty({ icon: Icon, title, children }: Parent & { icon: LucideIcon; title: string }): JSX.Element {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Problem({ text }: { text: string | undefined }): JSX.Element | null {
  return text ? (
    <div class="problem" role="alert">
      <CircleAlert />
      <pre>{text}</pre>
    </div>
  ) : null;
}

export function Badge({
  tone,
  children,
}: Parent & { tone?: "good" | "warn" | "bad" | "info" | undefined }): JSX.Element {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

export function Card({ title, action, children }: Parent & { title: string; action?: ComponentChildren }): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {action}
      </header>
      {children}
    </section>
  );
}

export function Figure({ label, value }: { label: string; value: string }): JSX.Element {
  return (
    <dl class="figure">
      <dt>{label}</dt>
      <dd>{value}</dd>
    </dl>
  );
}

export function PageHeader({ parent, title, children }: Parent & { parent?: string; title: string }): JSX.Element {
  return (
    <header class="page-header">
      <h1>
        {parent && <span>{parent} / </span>}
        {title}
      </h1>
      {children}
    </header>
  );
}

/** Shows what has been loaded, and the error of the last attempt. */
export function Await<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children(value: T): ComponentChildren;
}): JSX.Element {
  return (
    <>
      <Problem text={loaded.error} />
      {loaded.value !== undefined ? children(loaded.value) : !loaded.error && <p class="note">Loading…</p>}
    </>
  );
}
