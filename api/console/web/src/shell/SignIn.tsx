import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { isRefusal, report } from "../api/http.ts";
import { keyItem, type NodeInfo, session } from "../api/session.ts";
import { Button, Field, Form } from "../ui/controls.tsx";
import { useAction } from "../ui/hooks.ts";
import { Problem } from "../ui/layout.tsx";
import { linkCode } from "./route.ts";

async function signIn(key: string): Promise<void> {
  const wrong = new Error("That is not one of this cluster's keys.");
  if (!/^[!-~]+$/.test(key)) throw wrong;
  const node = await report<NodeInfo>("api/node", { headers: { Authorization: `Bearer ${key}` } }).catch(
    (error: unknown) => {
      throw isRefusal(error, 401) ? wrong : error;
    },
  );
  sessionStorage.setItem(keyItem, key);
  session.value = { ...node, key };
}

/** Signs in with the link that was followed, or else with the key that this tab had before it was reloaded. */
async function resume(): Promise<void> {
  const code = linkCode();
  const kept = sessionStorage.getItem(keyItem);
  if (code) {
    history.replaceState(null, "", "#/data");
    await signIn((await report<{ key: string }>("api/sign-in", { body: JSON.stringify({ code }) })).key);
  } else if (kept) {
    await signIn(kept);
  }
}

export function SignIn(): JSX.Element | null {
  const [key, setKey] = useState("");
  const [isAsking, setAsking] = useState(false);
  const action = useAction();
  useEffect(() => {
    void action.run(resume).then(() => setAsking(true));
  }, []);
  useEffect(() => document.querySelector("input")?.focus(), [isAsking]);
  if (!isAsking) return null;
  return (
    <main class="sign-in">
      <Form class="card stack" onSubmit={() => action.run(() => signIn(key.trim()))}>
        <img src="icon.svg" alt="" />
        <h1>Sign in to Freshet</h1>
        <Field label="Key" type="password" required value={key} onChange={setKey} />
        <Problem text={action.error} />
        <Button label="Sign in" look="primary" />
        <p class="muted">
          The key is the node's <code>FRESHET_KEY</code>, or the file <code>key</code> in its data folder. It stays in
          this tab until you close it. Or run <code>freshet console</code>, and follow its link.
        </p>
      </Form>
    </main>
  );
}
