import { once } from "node:events";
import { createServer } from "node:net";
import { DEFAULT_LISTEN, parseListen } from "../config/listen.js";
import { isSchedule } from "../core/rules.js";
import { liveAddress } from "../hub/address.js";
import { Presence } from "../hub/presence.js";
import { ask } from "../service/control.js";
import { crontabLine } from "../service/manage.js";
import { serviceName } from "../service/service.js";
import { realPath } from "../system/files.js";
import { packageFile } from "../system/package.js";
import { codeOf, messageOf } from "../text/errors.js";
import { quoted } from "../text/phrases.js";
import { shellWord } from "../text/shell.js";
import { findingsIn, type Finding } from "./finding.js";
import { reinstall, type Patient } from "./patient.js";

/** Whether it is ours is told by the home's own notes. Whoever else holds the port is sent nothing. */
export async function checkPort(patient: Patient): Promise<Finding[]> {
  const { ok, warning, problem } = findingsIn("port");
  const { home, ruleSet, service } = patient;
  const address = await liveAddress(home);
  if (address) return [ok(`This home is served on ${address}.`)];

  const { listen = DEFAULT_LISTEN } = ruleSet.settings;
  const wanted = parseListen(listen);
  if (!wanted || ruleSet.rules.length + ruleSet.sources.length === 0) return [];
  const server = createServer();
  try {
    await once(server.listen(wanted), "listening");
    return [ok(`${listen} is free.`)];
  } catch (error) {
    const cause =
      codeOf(error) === "EADDRINUSE"
        ? "is held by another program or another home"
        : `cannot be used (${codeOf(error) ?? messageOf(error)})`;
    const isNeeded = service?.mode === "serve" || hooksOf(patient).length > 0;
    const text = `${listen} ${cause}, so \`serve\` cannot start. Set "listen" to another address.`;
    return [(isNeeded ? problem : warning)(text, patient.editRules('"listen"'))];
  } finally {
    server.close();
  }
}

const { ok, warning, problem } = findingsIn("service");

/** Whether anything will do the work that no command starts. */
export async function checkService(patient: Patient): Promise<Finding[]> {
  const { home, ruleSet, manager, service } = patient;
  const hooks = (await liveAddress(home)) || service?.mode === "serve" ? [] : hooksOf(patient);
  const hasManager = () => manager.absence() === undefined;
  const unheard =
    hooks.length === 0
      ? []
      : [
          problem(
            `Nothing takes the webhooks of ${hooks.map(quoted).join(", ")}.`,
            hasManager() ? ["service", "install"] : ["serve"],
          ),
        ];
  if (service) return [...checkInstalled(patient, service), ...unheard];

  if (await Presence.isAnyoneThere(home)) {
    const text = "A process that you started does the work, and nothing will start it again when it ends.";
    return [warning(text, hasManager() ? ["service", "install"] : undefined), ...unheard];
  }
  if (isInCrontab(patient)) return [ok("Your crontab runs `tick`."), ...unheard];
  const timed = [
    ...ruleSet.rules.filter(({ when }) => isSchedule(when)),
    ...ruleSet.sources.filter(({ polls }) => polls),
  ];
  if (timed.length === 0)
    return unheard.length > 0 ? unheard : [ok("None is installed, and nothing runs on a schedule.")];
  const fix = hasManager()
    ? ["service", "install"]
    : `(crontab -l; printf '%s\\n' ${shellWord(crontabLine(home))}) | crontab -`;
  return [problem(`Nothing will run ${timed.map(({ name }) => quoted(name)).join(", ")} on time.`, fix), ...unheard];
}

function checkInstalled(patient: Patient, { mode, state, argv, gone }: NonNullable<Patient["service"]>): Finding[] {
  const { manager, home } = patient;
  const who = `The ${mode === "timer" ? "timer" : "service"} ${serviceName(home)}`;
  if (gone) return [problem(`${who} runs ${gone}, which is gone.`, reinstall(patient))];
  if (state === "stopped") return [problem(`${who} is stopped.`, reinstall(patient))];
  if (state === "failing")
    return [problem(`${who} fails to start. \`${manager.logs}\` shows its output.`, reinstall(patient))];
  if (state === "unknown")
    return [
      warning(`${who} is installed, but may not be running. ${manager.absence() ?? `${manager.name} did not say`}.`),
    ];

  const [node = "", entry = ""] = argv;
  const isThis =
    realPath(node) === realPath(process.execPath) && realPath(entry) === realPath(packageFile("dist/cli/main.js"));
  const logout = manager.logout();
  return [
    ok(`${who} is running, under ${manager.name}.`),
    ...(isThis
      ? []
      : [warning(`It runs another autoloop or Node than this command does: ${node} ${entry}.`, reinstall(patient))]),
    ...(logout?.fix ? [warning(`${logout.text}.`, logout.fix)] : []),
  ];
}

function hooksOf({ ruleSet }: Patient): string[] {
  return ruleSet.sources.filter(({ polls }) => !polls).map(({ name }) => name);
}

/** A line that names no home is the default home's. */
function isInCrontab({ home }: Patient): boolean {
  const lines = ask("crontab", "-l").output.replaceAll("\\%", "%").split("\n");
  return lines
    .filter((line) => /^\s*[^#\s].*autoloop.*\stick\b|^\s*[^#\s].*main\.js'?\stick\b/.test(line))
    .some((line) =>
      /--home|AUTOLOOP_HOME/.test(line)
        ? [shellWord(home.root), `"${home.root}"`, `'${home.root}'`].some((word) => `${line} `.includes(`${word} `))
        : serviceName(home) === "autoloop",
    );
}
