import { Argument, Option, type Command } from "commander";
import type { Shell } from "./commands/completion.js";
import type { Session } from "./session.js";

type Define = (usage: string, description: string, example: string) => Command;
type Handle = <Args extends unknown[]>(
  body: (session: Session, ...args: Args) => Promise<number>,
) => (...args: Args) => Promise<void>;

export function defineOperationCommands(program: Command, define: Define, handle: Handle): void {
  define("doctor", "check all that the work depends on, and say how to fix what is wrong", "doctor --deep")
    .addOption(
      new Option("--deep", "also check the whole log, and compare a rebuild with its tables").conflicts("channel"),
    )
    .option("--channel <name>", "send a test card to this channel instead")
    .option("--wait", "with --channel: wait for its answer, as at a terminal")
    .action(
      handle(async (session, options: object) => (await import("./commands/doctor.js")).doctor(session, options)),
    );

  const service = define("service", "keep this home running, under systemd or launchd", "service install").helpCommand(
    false,
  );
  const sub = (name: "install" | "status" | "remove", description: string, example: string) =>
    service
      .command(name)
      .description(description)
      .addHelpText("after", `\nExample:\n  autoloop service ${example}`)
      .action(
        handle(async (session, options: object) => (await import("./commands/service.js"))[name](session, options)),
      );
  sub("install", "write the service from this shell's PATH, and start or restart it", "install --timer")
    .option("--timer", "only run `tick` every minute: no port, and no process in between")
    .option("--dry-run", "only print its files");
  sub("status", "say whether it runs; exits 1 if not", "status --json");
  sub("remove", "stop it and delete its files; running rounds finish", "remove").option(
    "--dry-run",
    "only say what it would delete",
  );

  define("completion", "print the script that completes commands in a shell", "completion bash")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .action(
      handle(async (session, shell: Shell) =>
        (await import("./commands/completion.js")).completion(session, program, shell),
      ),
    );
}
