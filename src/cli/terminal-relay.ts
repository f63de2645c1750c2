import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { TerminalMessage } from "../runner/attachment/terminal-link.js";
import { whenClosed } from "../system/sockets.js";

const TERMINAL_VARIABLES = /^(TERM|COLORTERM|TERM_PROGRAM(_VERSION)?|COLORFGBG|NO_COLOR|LANG|LC_\w+)$/;
const QUIET_MS = 150;
const MAX_QUIET_WAITS = 20;

/** Ctrl-Z, plain and in the two extended encodings of keys. It is dropped, since no shell could resume the program. */
// oxlint-disable-next-line no-control-regex
const SUSPEND = /\x1a|\x1b\[122;(5|69|133|197)(:\d)?u|\x1b\[27;5;122~/g;

/** Turns off what a killed program may leave on: mouse, focus and paste reports, extended keys, colours and so on. */
const RESET = [
  "\x18\x1b[?2026l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[?2031l",
  "\x1b[<99u\x1b[>4;0m\x1b[?1l\x1b>\x1b7\x1b[r\x1b8\x1b[?7h\x1b[0m\x1b[0 q\x1b[?25h",
].join("");
const [ENTER_ALTERNATE_SCREEN, LEAVE_ALTERNATE_SCREEN] = ["\x1b[?1049h", "\x1b[?1049l"];

/** Relays this process's terminal to a runner until the runner closes the socket, and then restores the terminal. */
export async function relayTerminal(runner: Socket, onFirstOutput: () => void): Promise<void> {
  const { stdin, stdout } = process;
  const send = (message: TerminalMessage) => runner.write(`${JSON.stringify(message)}\n`);
  const sendSize = () => send({ size: [stdout.rows || 24, stdout.columns || 80] });
  const variables = Object.entries(process.env).filter(([name]) => TERMINAL_VARIABLES.test(name));
  send({ env: Object.fromEntries(variables.map(([name, value = ""]) => [name, value])) });
  sendSize();
  stdout.on("resize", sendSize);

  let keyCount = 0;
  const onKeys = (keys: Buffer) => {
    keyCount += 1;
    const kept = Buffer.from(keys.toString("latin1").replaceAll(SUSPEND, ""), "latin1");
    if (runner.writable) send({ keys: kept.toString("base64") });
  };
  // Until the program draws, the terminal stays as it is, so that Ctrl-C can cancel a long set-up.
  runner.once("data", () => {
    onFirstOutput();
    stdin.setRawMode(true).on("data", onKeys);
  });
  let [isOnAlternateScreen, carried] = [false, ""];
  runner.on("data", (bytes: Buffer) => {
    const text = carried + bytes.toString("latin1");
    const [entered, left] = [text.lastIndexOf(ENTER_ALTERNATE_SCREEN), text.lastIndexOf(LEAVE_ALTERNATE_SCREEN)];
    if (entered !== left) isOnAlternateScreen = entered > left;
    carried = text.slice(-ENTER_ALTERNATE_SCREEN.length);
    stdout.write(bytes);
  });
  await whenClosed(runner);
  stdout.off("resize", sendSize);
  if (!stdin.isRaw) return;

  stdout.write(`${RESET}${isOnAlternateScreen ? LEAVE_ALTERNATE_SCREEN + RESET : ""}\r\n`);
  // A terminal answers some output as if it were typed. Those answers must not be left for the person's shell.
  for (let waits = 0, seen = -1; seen !== keyCount && waits < MAX_QUIET_WAITS; waits += 1) {
    seen = keyCount;
    await sleep(QUIET_MS);
  }
  stdin.off("data", onKeys).setRawMode(false).pause();
}
