import { DEFAULT_LISTEN, LISTEN_HINT, parseListen } from "../../config/listen.js";
import { loadedSources, settingsOf } from "../../core/rules/queries.js";
import { listen, type OnServerError } from "../../http/server.js";
import { publishAddress } from "../../hub/machine/presence.js";
import { sourceWarnings } from "../../hub/intake/sources.js";
import { publishEnvironment } from "../../hub/machine/serve-environment.js";
import { AutoloopError, messageOf } from "../../text/errors.js";
import { encodeSegment } from "../../text/url-segment.js";
import { isNotable } from "../../views/story.js";
import { describeProblem } from "../../wording/faults.js";
import { waitForInterrupt, type Cli } from "../cli.js";
import { dim } from "../terminal.js";
import { showFact } from "../show/fact.js";
import type { RecordedFact } from "../../core/facts.js";
import type { Deps } from "../../hub/engine/capabilities.js";

/** Anyone can send bad requests, so the same warning is printed only this often. */
const REPEAT_AFTER_MS = 60_000;
const MAX_RECENT_LINES = 100;

export async function serve(cli: Cli, options: { listen?: string }): Promise<void> {
  const stopping = waitForInterrupt();
  const hub = await cli.openToChange("all");
  const { store, machine, signals } = hub.engine;
  const address = parseListen(options.listen ?? settingsOf(store.state).listen ?? DEFAULT_LISTEN);
  if (!address) throw new AutoloopError("usage", `--listen must be ${LISTEN_HINT}.`);

  const warn = withoutRepeats((message) => cli.warn(message));
  const server = await listen(hub, address, warn);
  const cleanups: (() => void)[] = [];
  try {
    signals.on("failure", (error) => warn(messageOf(error))).on("warning", warn);
    // The hub starts before "listening on" is printed, so a script that waits for that line finds the schedules
    // running.
    const after = store.log.lastSeq();
    await hub.engine.begin();
    cleanups.push(publishAddress(hub.engine, server.url));
    cleanups.push(publishEnvironment(hub.engine.home));

    const sources = loadedSources(store.state);
    if (cli.json) cli.out.json({ listening: server.url }, 0);
    else showAddresses(cli, server.url, sources);
    for (const warning of sourceWarnings(sources, machine.secrets)) warn(warning);

    hub.follow((fact) => showNews(cli, hub.engine, fact), { after });
    await stopping;
  } finally {
    for (const cleanUp of cleanups) cleanUp();
    await server.close();
  }
}

function showAddresses(cli: Cli, url: string, sources: ReturnType<typeof loadedSources>): void {
  cli.out.line(`listening on ${url}`);
  for (const { name, use, polls, secrets } of sources) {
    if (polls) cli.out.line(dim(`  polls ${name}  (${use})`));
    if (!polls || secrets.secret) cli.out.line(dim(`  POST ${url}/hooks/${encodeSegment(name)}  (${use})`));
  }
  cli.suggest("  The inbox", "open");
}

/** Wraps `print` to drop repeated messages. Each HTTP status has its own quota, so bad requests cannot hide a failure. */
function withoutRepeats(print: (message: string) => void): OnServerError {
  const printed = new Map<number | undefined, Set<string>>();
  return (message, status) => {
    const recent = printed.get(status) ?? new Set<string>();
    if (recent.has(message) || recent.size >= MAX_RECENT_LINES) return;
    printed.set(status, recent.add(message));
    setTimeout(() => recent.delete(message), REPEAT_AFTER_MS).unref();
    print(message);
  };
}

function showNews(cli: Cli, deps: Deps<"store">, fact: RecordedFact): void {
  if (fact.type === "rules.rejected") cli.warn(fact.problems.map(describeProblem).join("\n"));
  if (cli.json || isNotable(fact)) cli.out.buffered(() => showFact(cli, deps, fact));
}
