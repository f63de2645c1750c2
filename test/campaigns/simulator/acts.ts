// All that can happen to a home from outside. Each act gives the function that does it, or nothing if there is no
// occasion for it now.
import { HubProcess } from "./hubs.js";
import { machine } from "./machine.js";
import { CALLS, press, refusable } from "./people.js";
import { editRules } from "./rules.js";
import { replyToNotice, TALK_CALLS } from "./talk.js";

const MINUTE_MS = 60_000;
const YEAR_MS = 365 * 1440 * MINUTE_MS;
const MAX_SERVING = 2;
const MAX_HUBS = 3;

const WORK = { emit: 10, finish: 40, answer: 10, wait: 5 };
const REPAIRS = { serve: 10, unblock: 8, resume: 4, mendChat: 4 };
const PEOPLE = { resend: 2, press: 8, goal: 5, stop: 1, pause: 1, run: 1, rehearse: 1, editRules: 2, tick: 1 };
const TALK = { do: 2, say: 6, reply: 4, retry: 4, stopAndGoOn: 2, attach: 2, notify: 1, ask: 1 };
const FAULTS = {
  jump: 3,
  missetClock: 2,
  killRunner: 3,
  killHub: 1,
  closeHub: 1,
  suspend: 2,
  takeLock: 1,
  breakChat: 1,
};

/** Each life has its own mix, so that some are full of one trouble and others free of it. */
export function weightsOfActs(dice) {
  const varied = Object.entries({ ...PEOPLE, ...TALK, ...FAULTS }).map(([name, often]) => [
    name,
    often * dice.pick([0, 1, 1, 2]),
  ]);
  return { ...WORK, ...REPAIRS, ...Object.fromEntries(varied) };
}

const isLocked = ({ connection }) => connection.database.inTransaction;
const withOneOf = (dice, items, act) => items.length > 0 && (() => act(dice.pick(items)));

export const ACTS = {
  ...Object.fromEntries(
    Object.entries({ ...CALLS, ...TALK_CALLS }).map(([name, make]) => [name, (life) => call(life, make(life))]),
  ),
  press: (life) => withOneOf(life.dice, life.chat.pressable.slice(-4), (shown) => press(life, shown)),
  reply(life) {
    const notices = life.chat.pressable.filter(({ message }) => message.talksTo).slice(-4);
    return withOneOf(life.dice, notices, (shown) => replyToNotice(life, shown));
  },
  editRules: (life) => () => editRules(life, { isFaulty: life.dice.oneIn(4) }),
  breakChat: ({ chat, dice }) => withOneOf(dice, ["down", "refusing", "mute"], (trouble) => chat.setTrouble(trouble)),
  mendChat: ({ chat }) => chat.trouble && (() => chat.setTrouble(undefined)),

  finish: ({ dice, runners }) => withOneOf(dice, [...runners.working], (finish) => finish()),
  killRunner: ({ dice, runners }) => withOneOf(dice, [...runners.processes], (runner) => runner.end()),

  // After a minute without the lock a hub gives up, and rightly says so.
  wait: ({ dice, bystander }) =>
    withOneOf(dice, isLocked(bystander) ? [1] : [3, 50, 300, 2500, 2500, 31_000], (ms) => machine.pass(ms)),
  /** The machine sleeps, or its clock is set. Timers notice neither. */
  jump: (life) => () => {
    machine.now += life.dice.pick([2, 20, 20, 90, 90, 1500, -1, -90, -1500]) * MINUTE_MS;
    life.hasJumped = true;
  },
  /** The clock goes a year ahead, or is corrected if it is ahead. */
  missetClock: (life) => () => {
    machine.now += life.isClockAhead ? -YEAR_MS : YEAR_MS;
    Object.assign(life, { isClockAhead: !life.isClockAhead, hasJumped: true });
  },

  serve: (life) =>
    life.hubs().filter(({ scope }) => scope === "all").length < MAX_SERVING &&
    (() => new HubProcess(life, "all", { hasFunction: !life.dice.oneIn(3) })),
  tick: (life) => life.hubs().length < MAX_HUBS && (() => new HubProcess(life, "due")),
  killHub: ({ dice, hubs }) => withOneOf(dice, hubs(), (host) => host.crash("between commits")),
  closeHub: ({ dice, serving }) => withOneOf(dice, serving(), (host) => host.after(0, () => host.hub && host.close())),

  suspend: ({ dice }) => withOneOf(dice, [...machine.processes], (each) => (each.isSuspended = true)),
  takeLock: ({ bystander }) => !isLocked(bystander) && (() => bystander.connection.database.exec("BEGIN IMMEDIATE")),
  unblock: (life) =>
    (isLocked(life.bystander) || [...machine.processes].some(({ isSuspended }) => isSuspended)) &&
    (() => unblock(life)),
};

export function unblock({ bystander }) {
  for (const each of machine.processes) each.isSuspended = false;
  if (isLocked(bystander)) bystander.connection.database.exec("ROLLBACK");
}

/** Through a hub that serves, or as a command of its own, with or without --no-wait. */
function call(life, given) {
  if (!given) return undefined;
  const { dice } = life;
  const command = refusable(life, given);
  const host = dice.pick(life.serving());
  if (host && !dice.oneIn(15)) return () => host.after(0, () => host.hub && command(host.hub));
  return life.hubs().length < MAX_HUBS && (() => new HubProcess(life, dice.pick(["own", "record"]), { command }));
}
