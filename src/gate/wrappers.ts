// Commands that run other commands.
import { Arguments, words } from "./arguments.js";
import { pathIn, type Step } from "./shell/walk.js";
import { isKnown, UNKNOWN } from "./shell/words.js";

export type Inner = { argv: string[]; cwd?: string } | { script: string } | { unreadable: string };

export const SHELLS = words("sh bash zsh dash ksh ash fish");

/** Each runs its operands as a command. The text lists its flags that take a value; the number, its own operands. */
const PREFIXES = new Map<string, [valued: string, ownOperands?: number]>([
  ["sudo", ["-u -g -h -p -C -D -R -T -U --user --group"]],
  ["doas", ["-u -C"]],
  ["env", ["-u -C -S --unset --chdir --split-string"]],
  ["nice", ["-n --adjustment"]],
  ["ionice", ["-c -n"]],
  ["time", ["-f -o --format --output"]],
  ["timeout", ["-k -s --kill-after --signal", 1]],
  ["flock", ["-w -E --timeout", 1]],
  ["stdbuf", ["-i -o -e"]],
  ["exec", ["-a"]],
  ["strace", ["-e -o -p -s"]],
  ["xargs", ["-I -n -P -L -d -s -a -E --max-args --max-procs --delimiter --arg-file"]],
  ["parallel", ["-j -n --jobs"]],
  ["dotenv", ["-e -f"]],
  ...["npx", "bunx", "pnpx", "uvx"].map((name): [string, [string]] => [name, ["-p --package --from --with -c --call"]]),
  ...words("command builtin nohup setsid busybox chronic unbuffer caffeinate cross-env corepack xvfb-run").map(
    (name): [string, [string]] => [name, [""]],
  ),
]);

/** `npm exec`, `uv run` and the like. */
const RUNNING_SUBCOMMANDS = new Map([
  ["npm", "exec x"],
  ["pnpm", "exec dlx"],
  ["yarn", "exec dlx"],
  ["bun", "x"],
  ["bundle", "exec"],
  ...words("uv poetry pipenv pdm hatch pipx conda").map((name): [string, string] => [name, "run"]),
]);

/** What a command runs in its turn, or nothing if it is no such command. */
export function innerOf(program: string, { argv, scope, input }: Step): Inner | undefined {
  const args = argv.slice(1);
  if (SHELLS.includes(program)) return shellInner(args, input);
  if (program === "eval") return { unreadable: "eval" };
  if (program === "trap") return { script: new Arguments(args).operands.slice(0, -1)[0]?.replace(/^-$/, "") ?? "" };
  if (program === "watch") return { script: new Arguments(args, "-n --interval", true).operands.join(" ") };
  if (program === "source" || program === ".") return fileInner(args[0] ?? "");
  if (/^python[\d.]*$/.test(program) && args[0] === "-m") return { argv: args.slice(1) };
  if (/^(python[\d.]*|php)$/.test(program) && /(^|\/)(manage\.py|artisan)$/.test(args[0] ?? "")) return { argv: args };

  const isSubcommand = words(RUNNING_SUBCOMMANDS.get(program) ?? "").includes(args[0] ?? "");
  const [valued, ownOperands = 0] =
    (isSubcommand ? ["-p -n -c --call --package --with --python"] : PREFIXES.get(program)) ?? [];
  if (valued === undefined) return undefined;
  const given = new Arguments(args.slice(Number(isSubcommand)), valued, true);
  const operands = given.operands.slice(ownOperands);
  if (program === "command" && given.has("-v -V")) return { argv: [] };

  const [script] =
    operands[0] === "-c" ? operands.slice(1) : given.values(program === "ionice" ? "" : "-S --split-string -c --call");
  if (script !== undefined) return { script: program === "env" ? [script, ...operands].join(" ") : script };
  const first = operands.findIndex((word) => !/^\w+=|^-$/.test(word));
  const [directory] = program === "env" ? given.values("-C --chdir") : [];
  const inner = first === -1 ? [] : operands.slice(first);
  if (program === "parallel") return { script: `${inner.join(" ").replace(/ :::.*/s, "")} ${UNKNOWN}` };
  return { argv: program === "xargs" ? withItems(inner, given) : inner, cwd: directory && pathIn(scope, directory) };
}

function shellInner(args: string[], input: Step["input"]): Inner {
  const given = new Arguments(args, "-o -O --rcfile --init-file", true);
  const [first] = given.operands;
  if (given.has("--version --help")) return { argv: [] };
  if (given.has("-c")) return textInner(first ?? "");
  if (first !== undefined && first !== "-" && !given.has("-s"))
    return args.includes("-n") ? { argv: [] } : fileInner(first);
  return typeof input === "string" ? textInner(input) : { unreadable: "a shell that reads its commands from a pipe" };
}

/** A variable in the middle of shell text could hold anything, but one that stands as an argument is taken for one. */
function textInner(script: string): Inner {
  return script.trim().startsWith(UNKNOWN) ? { unreadable: "shell text that is computed" } : { script };
}

function fileInner(file: string): Inner {
  if (file.endsWith(UNKNOWN) || /^\/(dev|proc)\//.test(file)) return { unreadable: "a script that is computed" };
  // Activating an environment sets variables, and is the first half of many a command.
  return { argv: /(^|\/)activate$/.test(file) ? [] : [isKnown(file) && !file.includes("/") ? `./${file}` : file] };
}

function withItems(inner: string[], given: Arguments): string[] {
  const [placeholder] = given.values("-I");
  if (inner.length === 0) return [];
  return placeholder ? inner.map((word) => word.replaceAll(placeholder, UNKNOWN)) : [...inner, UNKNOWN];
}
