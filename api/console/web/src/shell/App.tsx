import { Activity, Database, LogOut, Moon, SquareTerminal, Sun, Waves } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { catalogError, refreshCatalog, refreshContainers } from "../api/catalog.ts";
import { endSession, type Session, session } from "../api/session.ts";
import { DataPage } from "../data/DataPage.tsx";
import { FeedPage } from "../feed/FeedPage.tsx";
import { MonitorPage } from "../monitor/MonitorPage.tsx";
import { startSampling } from "../monitor/samples.ts";
import { SqlPage } from "../sql/SqlPage.tsx";
import { forgetWork } from "../sql/workspace.ts";
import { Button } from "../ui/controls.tsx";
import { repeat } from "../ui/hooks.ts";
import { Badge, Problem } from "../ui/layout.tsx";
import { isDark, toggleTheme } from "../ui/theme.ts";
import { href, route } from "./route.ts";
import { SignIn } from "./SignIn.tsx";

const pages = [
  { id: "data", title: "Data", icon: Database, Page: DataPage },
  { id: "sql", title: "SQL", icon: SquareTerminal, Page: SqlPage },
  { id: "feed", title: "Feed and lake", icon: Waves, Page: FeedPage },
  { id: "monitor", title: "Monitor", icon: Activity, Page: MonitorPage },
] as const;

function signOut(): void {
  forgetWork();
  endSession();
}

function Console({ user }: { user: Session }): JSX.Element {
  const [first, database, name] = route.value;
  const page = pages.find(({ id }) => id === first) ?? pages[0];
  useEffect(() => repeat(refreshContainers, 3000), []);
  useEffect(startSampling, []);
  useEffect(() => {
    document.title = `${page.title} · Freshet`;
    void refreshCatalog();
  }, [page]);
  // The chosen container stays chosen between the two pages that have one.
  const linkTo = (id: string): string =>
    database && name && (id === "data" || id === "feed") ? href(id, database, name) : href(id);
  return (
    <>
      <header class="top-bar">
        <span class="brand">
          <img src="icon.svg" alt="" />
          Freshet
        </span>
        <nav aria-label="Pages">
          {pages.map(({ id, title, icon: Icon }) => (
            <a key={id} href={linkTo(id)} aria-current={id === page.id && "page"}>
              <Icon />
              {title}
            </a>
          ))}
        </nav>
        <span class="muted" title="The key in use">
          {user.keyName}
        </span>
        {user.readOnly && <Badge tone="warn">read-only</Badge>}
        <Button
          look="quiet"
          icon={isDark.value ? Sun : Moon}
          label={isDark.value ? "Light theme" : "Dark theme"}
          onClick={toggleTheme}
        />
        <Button look="quiet" icon={LogOut} label="Sign out" onClick={signOut} />
      </header>
      <Problem text={catalogError.value} />
      <div class="workspace">
        <page.Page />
      </div>
    </>
  );
}

export function App(): JSX.Element {
  return session.value ? <Console user={session.value} /> : <SignIn />;
}
