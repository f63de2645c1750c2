import type { Mode, View } from "./view.js";

/** Seatbelt cannot mount, so a scratch folder is simply closed. Programs find the private one through TMPDIR. */
const RULES: Record<Mode, (where: string) => string> = {
  write: (where) => `(allow file-read* file-write* ${where})\n(allow network-outbound (remote unix-socket ${where}))`,
  read: (where) => `(allow file-read* ${where})\n(deny file-write* ${where})`,
  hide: (where) => `(deny file-read-data file-write* ${where})`,
  scratch: (where) => `(deny file-read-data file-write* ${where})`,
};

/** The argv that runs a command under Seatbelt, on macOS. Later rules win, and paths travel as parameters. */
export function seatbelt(program: string, view: View): string[] {
  const entries = view.entries();
  const confined = [
    "(deny file-write*)",
    '(allow file-write* (subpath "/dev"))',
    "(deny network-outbound (remote unix-socket))",
    '(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))',
    '(allow network-outbound (remote unix-socket (path-regex #"/gate\\.sock$")))',
    // Each of these would have another process do the work.
    "(deny appleevent-send)",
    "(deny lsopen)",
    "(deny job-creation)",
    "(deny signal)",
    "(allow signal (target same-sandbox))",
  ];
  const profile = [
    "(version 1)",
    "(allow default)",
    ...(view.base === "read" ? confined : []),
    ...entries.map(([, mode], index) => RULES[mode](`(subpath (param "P${index}"))`)),
  ];
  return [program, ...entries.flatMap(([path], index) => ["-D", `P${index}=${path}`]), "-p", profile.join("\n")];
}
