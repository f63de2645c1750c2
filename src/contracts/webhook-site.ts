import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import type { EventId } from "../core/ids.js";
import { findSource } from "../core/rules/queries.js";
import { listen } from "../http/server.js";
import { openSource } from "../hub/intake/sources.js";
import { openHub, rulesWarning } from "../hub/open.js";
import { makeFolder } from "../system/home.js";
import { expectThat, type Subject } from "./check.js";

/** Starts the real HTTP server in this process, on a home with one source and no rules. */
export async function serveSource(
  { home, ...subject }: Omit<Subject<{ settings: object }>, "sample">,
  settings: object,
) {
  makeFolder(home.root);
  writeFileSync(home.path("rules.json"), JSON.stringify({ sources: { it: { use: subject.use, ...settings } } }));
  const hub = await openHub("record", "cli", { home: home.root });
  subject.onEnd(() => hub.close());
  const { store, machine } = hub.engine;
  const warning = rulesWarning(hub.engine);
  const source = findSource(store.state, "it");
  expectThat(source, warning ?? "The source was not loaded.");
  const opened = openSource(source, machine.secrets);
  if ("problem" in opened) throw new Error(opened.problem);

  await hub.engine.begin();
  const troubles: string[] = [];
  const server = await listen(hub, { host: "127.0.0.1", port: 0 }, (message) => troubles.push(message));
  subject.onEnd(() => server.close());
  const logFiles = () => readdirSync(home.root).filter((name) => name.startsWith("log.db"));
  return {
    troubles,
    secrets: opened.secrets,
    storedStatus: opened.hook?.storedStatus ?? 202,
    count: () => store.state.nextNumber("events") - 1,
    event: (id: EventId) => store.state.get("events", id),
    logBytes: () => logFiles().reduce((all, name) => all + readFileSync(home.path(name), "latin1"), ""),
    send: async (given: Record<string, string>, body: string): Promise<{ status: number; body: unknown }> => {
      const headers = { "content-type": "application/json", ...given };
      const response = await fetch(`${server.url}/hooks/it`, { method: "POST", headers, body });
      return { status: response.status, body: await response.json() };
    },
  };
}
