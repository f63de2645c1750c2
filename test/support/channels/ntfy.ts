import { writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { freePort, scratchFolder, startProgram, untilServing } from "../servers.js";
import { createChat, liveIn } from "./chat.js";

const TOPIC = "a-topic-that-nobody-guesses";

/** The real server, and a subscriber that does what the app would. */
export async function ntfy() {
  const [chat, folder, port] = [createChat(), scratchFolder(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const [seen, sequences] = [new Set(), new Map()];
  writeFileSync(join(folder, "ntfy.yml"), "");
  let server;

  const show = ({ id, event, sequence_id, title, message, actions = [], click, priority = 3 }) => {
    if (event !== "message" || seen.has(id)) return;
    seen.add(id);
    const text = `${title}\n${message}`;
    const shown = {
      text,
      link: click,
      priority,
      live: liveIn(text),
      buttons: actions.map((action) => ({ ...action, value: action.body })),
    };
    if (sequences.has(sequence_id)) chat.edit(sequences.get(sequence_id), shown);
    else sequences.set(sequence_id, chat.add(shown));
  };
  const start = async () => {
    const files = ["--config", join(folder, "ntfy.yml"), "--cache-file", join(folder, "ntfy.db")];
    server = startProgram("ntfy", ["serve", ...files, "--listen-http", `127.0.0.1:${port}`, "--base-url", url]);
    await untilServing(`${url}/v1/health`);
    get(`${url}/${TOPIC}/json?since=all`, (response) => {
      createInterface(response)
        .on("line", (line) => show(JSON.parse(line)))
        .on("error", () => {});
    }).on("error", () => {});
  };
  await start();

  const publish = async (target, body) => (await fetch(target, { method: "POST", body })).status;
  return Object.assign(chat, {
    channel: { use: "ntfy", server: url, topic: TOPIC, approvers: ["ann"] },
    secret: TOPIC,
    by: ":ann",
    isSilent: true,
    retryAfterMs: 5000,
    start,
    stop: () => server.stop(),
    async throttle() {
      while ((await publish(`${url}/noise`, "noise")) !== 429);
    },
    // A stranger can write to the reply topic, but has to guess what a button sends.
    press: (_, button, who) =>
      publish(button.url, who === "stranger" ? `${button.body.slice(0, -22)}${"A".repeat(22)}` : button.body),
  });
}
