import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { findProgram } from "../../src/system/files.js";
import { fakeServer, scratchFolder, startProgram } from "./servers.js";

/** Starts the installed Firefox, and gives verbs for its one tab. Playwright cannot drive an ESR, so this speaks WebDriver BiDi. */
export async function startFirefox() {
  // Firefox's requests to its maker end at this proxy. Requests to loopback use no proxy.
  const [profile, proxy] = [scratchFolder(), await fakeServer(() => [403, {}])];
  const proxySettings = { type: 1, http: "127.0.0.1", http_port: proxy.port, ssl: "127.0.0.1", ssl_port: proxy.port };
  const preferences = Object.entries({ ...proxySettings, failover_direct: false, allow_bypass: false }).map(
    ([name, value]) => `user_pref("network.proxy.${name}", ${JSON.stringify(value)});`,
  );
  writeFileSync(join(profile, "user.js"), preferences.join("\n"));
  const name = findProgram("firefox-esr", process.env.PATH, "/") ? "firefox-esr" : "firefox";
  const program = startProgram(name, ["--headless", "--profile", profile, "--remote-debugging-port=0"], {
    env: { HOME: profile },
  });
  await expect.poll(() => program.output, { timeout: 90_000 }).toMatch(/BiDi listening on ws:\S+\n/);
  const socket = new WebSocket(`${/listening on (ws:\S+)/.exec(program.output)[1]}/session`);
  onTestFinished(() => socket.terminate());
  await once(socket, "open");

  const waiting = [];
  socket.on("message", (text) => waiting[JSON.parse(text).id]?.(JSON.parse(text)));
  const send = async (method, params) => {
    const reply = await new Promise((resolve) =>
      socket.send(JSON.stringify({ id: waiting.push(resolve) - 1, method, params })),
    );
    if (reply.type === "error" || reply.result.exceptionDetails) throw new Error(`${method}: ${JSON.stringify(reply)}`);
    return reply.result;
  };
  await send("session.new", { capabilities: {} });
  const { context } = await send("browsingContext.create", { type: "tab" });
  const act = (type, actions) => send("input.performActions", { context, actions: [{ type, id: type, actions }] });
  const evaluate = async (work, argument) => {
    const expression = `JSON.stringify((${work})(${JSON.stringify(argument)}) ?? null)`;
    return JSON.parse(
      (await send("script.evaluate", { expression, target: { context }, awaitPromise: false })).result.value,
    );
  };

  return {
    evaluate,
    goto: (url) => send("browsingContext.navigate", { context, url, wait: "none" }),
    resize: (viewport) => send("browsingContext.setViewport", { context, viewport }),
    /** Types into the focused field, and presses Enter. */
    enter: (text) =>
      act(
        "key",
        [...text.split(""), "\uE007"].flatMap((value) => ["keyDown", "keyUp"].map((type) => ({ type, value }))),
      ),
    async click(selector) {
      const centre = () => evaluate(centreOf, selector);
      await expect.poll(centre, { message: selector }).not.toBeNull();
      await act("pointer", [
        { type: "pointerMove", ...(await centre()) },
        ...["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 })),
      ]);
    },
    async screenshot({ path }) {
      writeFileSync(path, (await send("browsingContext.captureScreenshot", { context })).data, "base64");
    },
  };
}

/** Runs in the page. It gives nothing for a button that ignores taps because it has just appeared or moved. */
function centreOf(selector) {
  const element = document.querySelector(selector);
  if (!element || element.matches('[aria-disabled="true"]')) return undefined;
  element.scrollIntoView({ block: "nearest" });
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: Math.round(left + width / 2), y: Math.round(top + height / 2) };
}
