import type { CallOutcome, RoundRecorder } from "../agents/agent.js";
import type { ToolCall } from "../gate/gate.js";
import { asText, isRecord } from "../text/json.js";
import { shorten } from "../text/phrases.js";
import { sanitizeOutput, type Reporter } from "./output-sanitizer.js";
import { withoutMiddle, type CallEntry } from "./record-entries.js";

// As JSON a character may take six bytes. With these bounds any entry fits in one read of the record.
const MAX_MESSAGE_LENGTH = 16_000;
const MAX_FIELD_LENGTH = 4000;
const MAX_NAME_LENGTH = 200;
const MAX_OPEN_CALLS = 1000;

/** The arguments that say what a call is about, in order of preference. */
const TARGET_KEYS = ["command", "file_path", "filePath", "notebook_path", "pattern", "url", "query", "path", "title"];

interface OpenCall {
  tool: string;
  input: unknown;
  /** Set once the call is in the record. */
  entry?: Pick<CallEntry, "call" | "verdict">;
}

/** Writes an agent's messages and tool calls to the round's record. Every text is masked before it is shortened. */
export class Recorder implements RoundRecorder {
  private readonly open = new Map<string, OpenCall>();
  private calls = 0;

  /** A call's paths below `cwd` are recorded relative to it, since a clone's own path is long and says nothing. */
  constructor(
    private readonly reporter: Pick<Reporter, "mask" | "record" | "withoutSecretStart">,
    private readonly cwd: string,
  ) {}

  message(given: string, mayBeCut = false): void {
    const whole = sanitizeOutput(given, this.reporter.mask);
    const text = (mayBeCut ? this.reporter.withoutSecretStart(whole) : whole).trim();
    if (text) this.reporter.record({ kind: "message", text: withoutMiddle(text, MAX_MESSAGE_LENGTH) });
  }

  announce(id: string, tool: string, input: unknown): void {
    this.open.set(id, { ...this.open.get(id), tool, input });
    const [oldest = id] = this.open.keys();
    if (this.open.size > MAX_OPEN_CALLS) this.open.delete(oldest);
  }

  /** Records a call with the gate's verdict on it. */
  judged(id: string | undefined, call: ToolCall, verdict: CallEntry["verdict"], reason?: string): void {
    const known = id === undefined ? undefined : this.open.get(id);
    const input = call.kind === "tool" ? call.input : known?.input;
    const tool = call.kind === "shell" ? "shell" : call.kind === "tool" ? call.name : (known?.tool ?? call.name);
    const isSearch = isRecord(input) && "pattern" in input;
    const paths =
      "paths" in call && !isSearch ? call.paths.map((path) => this.relative(path)).join(" ") || undefined : undefined;
    const shown = call.kind === "shell" ? { tool, input: undefined } : { tool, input };
    const entry = this.write(shown, verdict, reason, call.kind === "shell" ? call.command : paths);
    if (known) known.entry = entry;
  }

  refuse(id: string, reason: string): void {
    const known = this.open.get(id);
    if (known) known.entry = this.write(known, "refused", reason);
  }

  finish(id: string, { output, failed, exitCode }: CallOutcome): void {
    const known = this.open.get(id);
    if (!known) return;
    this.open.delete(id);
    const { call, verdict } = known.entry ?? this.write(known, "unjudged");
    // The result of a call that did not run only repeats the verdict.
    if (verdict === "refused" || verdict === "held") return;
    const text = withoutMiddle(sanitizeOutput(output, this.reporter.mask).trimEnd(), MAX_FIELD_LENGTH);
    this.reporter.record({ kind: "result", call, output: text, failed: failed || undefined, exitCode });
  }

  private relative(path: string): string {
    return path.startsWith(`${this.cwd}/`) ? path.slice(this.cwd.length + 1) : path;
  }

  private write({ tool, input: given }: OpenCall, verdict: CallEntry["verdict"], reason?: string, about?: string) {
    const { mask, record } = this.reporter;
    // The input is masked as data, because a secret may look different once it is quoted as JSON.
    const input = mask(isRecord(given) ? given : {});
    const key = TARGET_KEYS.find((name) => asText(input[name]));
    const named = asText(input[key ?? ""]) ?? "";
    const target = mask(about) ?? (key === "command" ? named : this.relative(named));
    const others = Object.entries(input).flatMap(([name, value]) =>
      value === undefined || (typeof value === "string" && [value, this.relative(value)].includes(target))
        ? []
        : `${name}: ${asText(value) ?? JSON.stringify(value)}`,
    );
    const call = (this.calls += 1);
    record({
      kind: "call",
      call,
      tool: shorten(mask(tool), MAX_NAME_LENGTH),
      // A command is not rendered as a terminal would, since a carriage return could then hide a part of it.
      target: withoutMiddle(target, MAX_FIELD_LENGTH),
      input: withoutMiddle(others.join("\n"), MAX_FIELD_LENGTH) || undefined,
      verdict,
      reason: reason && shorten(mask(reason), MAX_FIELD_LENGTH),
    });
    return { call, verdict };
  }
}
