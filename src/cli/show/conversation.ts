import { plural, tail } from "../../text/phrases.js";
import { localTime } from "../../text/time.js";
import type { ConversationItem } from "../../views/conversation/items.js";
import { cardHeading, describeEventOrigin, describeGone } from "../../wording/card-details.js";
import {
  describeAnswer,
  describeCallFailure,
  describeCallVerdict,
  describePlace,
  isRepeated,
} from "../../wording/conversation.js";
import { match } from "../../wording/sentences.js";
import { bold, dim, styled, type Span, type Style, type Terminal } from "../terminal.js";
import { dotted, label, oneLine } from "./common.js";

/** How many lines of a call's output are printed without `--all`: half from its start, and half from its end. */
const MAX_RESULT_LINES = 10;
const MAX_LATEST_TEXT_LENGTH = 50_000;
const MAX_OPEN_CALLS = 100;
const VERDICT_STYLES = { allowed: "dim", unjudged: "dim", refused: "red", held: "yellow", asked: "yellow" } as const;

type ItemOf<Kind> = Extract<ConversationItem, { kind: Kind }>;

/** Prints a conversation's items in order. An agent's text is always indented, so it cannot pose as a person's or autoloop's. */
export class ConversationPrinter {
  private previous?: ConversationItem;
  /** The latest message or output, which a round's summary may only repeat. */
  private latestText?: string;
  /** The calls that have no result yet, by job and number. */
  private readonly openCalls = new Map<string, string>();

  constructor(
    private readonly out: Terminal,
    private readonly isWhole: boolean,
  ) {}

  print(item: ConversationItem): void {
    const { out } = this;
    match<ConversationItem, "kind", void>(item, "kind", {
      event: ({ event }) => {
        this.heading(item, styled("cyan", "◆"), bold(event.id), ` ${describeEventOrigin(event)}`);
        for (const { path, value } of event.fields ?? [])
          this.gutter(`${path}: ${this.isWhole ? value : oneLine(value)}`);
        if (!event.fields) out.line(dim(`  ${describeGone("data")}`));
      },
      said: ({ by, text, quote, comments = [] }) => {
        this.heading(item, styled("green", "›"), bold(by));
        if (quote) this.gutter(quote);
        if (text) this.words(text);
        for (const comment of comments) {
          this.gutter([describePlace(comment), comment.quote].filter(Boolean).join("\n"));
          this.words(comment.text);
        }
      },
      round: ({ round, agent, worker }) =>
        this.heading(item, styled("cyan", "►"), bold(round), ` ${agent}`, worker && ` on ${worker}`),
      message: ({ text }) => this.gutter(text, "plain"),
      call: (call) => this.call(call),
      result: (result) => this.result(result),
      output: ({ text }) => this.gutter(text),
      reply: ({ text, summary }) => {
        if (summary && !isRepeated(summary, this.latestText)) this.gutter(summary, "plain");
        out.paragraph([dim("■ ")], text, "dim");
      },
      card: ({ card }) => {
        this.heading(item, label(card.kind, "?"), bold(card.id), " ", label(card.kind));
        this.gutter([cardHeading(card), card.command, card.text].filter(Boolean).join("\n"), "plain");
        if (card.options.length > 0) this.gutter(dotted(...card.options));
      },
      answer: (answer) => {
        this.heading(item, styled("green", "›"), bold(answer.by), ` answered ${answer.card}`);
        this.words(describeAnswer(answer));
      },
      action: ({ action, command }) => {
        this.heading(item, styled("cyan", "►"), bold(action), " approved action");
        out.paragraph(["  ", bold("$ ")], command);
      },
      verify: ({ text, verified, exitCode, output }) => {
        if (output) this.gutter(output);
        out.paragraph(
          [verified ? styled("green", "✓ ") : exitCode ? styled("red", "✗ ") : styled("yellow", "! ")],
          text,
        );
      },
      gap: ({ text }) => out.paragraph([styled("yellow", "… ")], text, "yellow"),
      note: ({ text, output }) => {
        if (output) this.gutter(output);
        out.paragraph([dim("· ")], text, "dim");
      },
    });
    // One program's output may come in several items.
    const earlier = item.kind === "output" && this.previous?.kind === "output" ? `${this.latestText}\n` : "";
    this.previous = item;
    if (item.kind === "round") this.latestText = undefined;
    if (item.kind === "message" || item.kind === "output")
      this.latestText = tail(earlier + item.text, MAX_LATEST_TEXT_LENGTH);
  }

  private heading({ at }: ConversationItem, mark: Span, ...spans: Span[]): void {
    this.out.line();
    this.out.line(mark, " ", ...spans, at && dim(`  ${localTime(at)}`));
  }

  /** Prints the words that a person typed. */
  private words(text: string): void {
    this.out.paragraph(["  "], text, "bold");
  }

  private call({ job, call, tool, target, input, verdict, reason }: ItemOf<"call">): void {
    const name = tool === "shell" ? "$" : tool;
    this.out.paragraph(["  ", styled("cyan", `${name} `)], target);
    if (input && this.isWhole) this.gutter(input, "dim", "    ┊ ");
    if (verdict !== "allowed")
      this.out.paragraph(
        ["    "],
        [describeCallVerdict(verdict), reason].filter(Boolean).join(": "),
        VERDICT_STYLES[verdict],
      );
    if (this.openCalls.size >= MAX_OPEN_CALLS) this.openCalls.clear();
    this.openCalls.set(`${job} ${call}`, `${name} ${oneLine(target)}`);
  }

  private result(result: ItemOf<"result">): void {
    const { job, call, output } = result;
    const { previous } = this;
    const key = `${job} ${call}`;
    // Calls can run side by side, so a result does not always follow its own call.
    if (previous?.kind !== "call" || previous.call !== call)
      this.out.paragraph([dim("  ↳ ")], this.openCalls.get(key) ?? `call ${call} of ${job}`, "dim");
    this.openCalls.delete(key);
    const lines = output ? output.split("\n") : [];
    const extra = lines.length - MAX_RESULT_LINES;
    if (extra > 1 && !this.isWhole)
      lines.splice(MAX_RESULT_LINES / 2, extra, `… ${plural(extra, "more line")} (--all)`);
    if (lines.length > 0) this.gutter(lines.join("\n"), "dim", "    │ ");
    const failure = describeCallFailure(result);
    if (failure) this.out.line("    ", styled("red", failure));
  }

  /** Prints text from an agent, a program or an event, with a bar before each of its lines. */
  private gutter(text: string, style: Style | "plain" = "dim", bar = "  │ "): void {
    for (const line of text.split(/\r?\n/)) this.out.paragraph([dim(bar)], line, style === "plain" ? undefined : style);
  }
}
