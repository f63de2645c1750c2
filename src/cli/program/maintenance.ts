import { Argument, Option } from "commander";
import { lazily, type CliCommand } from "./define.js";

export function defineKeep({ define }: CliCommand): void {
  const maintenance = lazily(() => import("../commands/maintenance.js"));
  define("backup [path]", "copy the log, the rules and unfinished work, even while hubs run", maintenance("backup"))
    .example("/mnt/backups")
    .option("--no-secrets", "leave out secrets.env and the signing key");
  define(
    "restore <path>",
    "check a backup and make it the home, paused; the old home is kept",
    maintenance("restore"),
  ).example("/mnt/backups/autoloop-20270314T020000Z");
  define("prune", "remove what is past the retention now; `serve` and `tick` do so daily", maintenance("prune"))
    .example("--dry-run")
    .option("--dry-run", "only say what would go");
  define("rebuild", "make the tables anew from the log's facts", maintenance("rebuild")).example();
}

export function defineOperate({ define }: CliCommand): void {
  const doctor = lazily(() => import("../commands/doctor.js"))("doctor");
  define("doctor", "check all that the work depends on, and say how to fix what is wrong", doctor)
    .example("--deep")
    .addOption(
      new Option("--deep", "also check the whole log, and compare a rebuild with its tables").conflicts("channel"),
    )
    .option("--channel <name>", "send a test card to this channel instead")
    .option("--wait", "with --channel: wait for its answer, as at a terminal");

  defineService(define("service", "keep this home running, under systemd or launchd").example("install"));

  definePlugin(define("plugin", "add your own kinds of sources, agents and channels").example("list"));

  const completion = lazily(() => import("../commands/completion.js"))("completion");
  define("completion", "print the script that completes commands in a shell", completion)
    .example("bash")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]));
}

function definePlugin({ define }: CliCommand): void {
  const plugin = lazily(() => import("../commands/plugin.js"));
  define("add <spec>", "install a package, a git URL or a path that you trust, and pin it", plugin("add")).example(
    "./examples/linear-plugin",
  );
  define("list", "list the plugins, with their kinds and pins", plugin("list")).example("--json");
  define("remove <name>", "remove a plugin; the rules that use it are held", plugin("remove")).example(
    "autoloop-linear",
  );
  define("test <path>", "run the contract suite of each of a plugin's kinds", plugin("test")).example("./my-plugin");
}

function defineService({ define }: CliCommand): void {
  const service = lazily(() => import("../commands/service.js"));
  define("install", "write the service from this shell's PATH, and start or restart it", service("install"))
    .example("--timer")
    .option("--timer", "only run `tick` every minute: no port, and no process in between")
    .option("--dry-run", "only print its files");
  define("status", "say whether it runs; exits 1 if not", service("status")).example("--json");
  define("remove", "stop it and delete its files; running rounds finish", service("remove"))
    .example()
    .option("--dry-run", "only say what it would delete");
}
