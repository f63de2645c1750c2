import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolder } from "../../../src/system/home.js";
import { LIMITS } from "../../support/promises.js";
import { APPROVER } from "./chat.js";
import { announceChange } from "./edges/watches.js";

const script = { use: "command", command: [process.execPath] };
const AGENTS = { first: script, second: script, fn: { use: "function" } };

/** Two sources whose subjects have the same names. Each has one rule, which is named after it. */
export const FORGES = ["north", "south"];
const SOURCES = Object.fromEntries(FORGES.map((name) => [name, { use: "webhook", token: `the-token-of-${name}` }]));

const RULES = [
  {
    name: "writer",
    when: { source: "cli", types: ["poke"] },
    to: ["first", "second"],
    cwd: "../app",
    env: { MODE: "plain" },
    emits: ["again"],
    verify: "check",
    learn: true,
    limits: { rounds: 4 },
    cards: { expire: "2h", remind: "20m" },
  },
  {
    name: "reader",
    when: { source: "cli", types: ["look", "poke"] },
    to: "second",
    cwd: "../app",
    access: "read",
    session: "subject",
    tell: "always",
    limits: { openCards: 3 },
  },
  {
    name: "echo",
    when: { source: "agent" },
    to: "first",
    cwd: "../app",
    workspace: "clone",
    review: { to: "second", returns: 1 },
    emits: ["*"],
    limits: { parallel: 2, dailyRounds: 8 },
    cards: { channels: ["chat"], expire: "1h" },
  },
  {
    name: "gatherer",
    when: { source: "cli", types: ["burst"] },
    to: "fn",
    emits: ["again"],
    debounce: { wait: "2s", max: "1m" },
    limits: { roundTime: "20s" },
  },
  ...FORGES.map((name) => ({
    name,
    when: { source: name, types: ["poke"] },
    to: "second",
    cwd: "../app",
    access: "read",
  })),
  { name: "clock", when: { cron: "0 */2 * * *" }, to: "first", cwd: "../app" },
];

export const RULE_NAMES = RULES.map(({ name }) => name);

/** Saves the rules file as a person would: mostly with a change, and now and then with a mistake. */
export function editRules(life, { isFaulty = false, isWhole = false } = {}) {
  const { dice, folder, home, record } = life;
  makeFolder(join(folder, "app"));
  const rules = RULES.filter(() => isWhole || !dice.oneIn(8)).map((rule) => ({
    ...rule,
    prompt: dice.pick(["Work", "Work", "Work well"]),
  }));
  const channels = {
    chat: { use: "chat", chat: "chat", approvers: [APPROVER, ...(dice.oneIn(3) ? ["8"] : [])] },
    ...(dice.oneIn(2) && { robot: { use: "robot", chat: dice.pick(["robot", "robot", "moved"]) } }),
  };
  const settings = { limits: LIMITS, retention: "forever", desktop: false, sandbox: "off" };
  const text = JSON.stringify({ ...settings, agents: AGENTS, sources: SOURCES, channels, rules });
  const file = join(makeFolder(home), "rules.json");
  writeFileSync(file, isFaulty ? text.slice(0, dice.below(text.length - 1) + 1) : text);
  record.rulesSaved(isFaulty ? undefined : rules);
  announceChange(file, home);
}
