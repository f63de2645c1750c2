import type { ConversationItem } from "../../../views/conversation/items.js";
import type { ConversationPage } from "../../../views/conversation/page.js";
import { isRepeated } from "../../../wording/conversation.js";

export type ItemOf<Kind> = Extract<ConversationItem, { kind: Kind }>;

/** An item as the page draws it. A call has its result, if that is on the page too. */
export type Row = ConversationItem & { result?: ItemOf<"result"> };

/** Joins each result to its call and each piece of output to the one before, and drops summaries that only repeat. */
export function toRows(pages: ConversationPage[]): Row[] {
  const rows: Row[] = [];
  const calls = new Map<string, Row>();
  let latestText: string | undefined;
  for (const item of pages.flatMap(({ items }) => items)) {
    const row: Row = { ...item };
    const last = rows.at(-1);
    const call = row.kind === "result" && calls.get(`${row.job} ${row.call}`);
    if (row.kind === "call") calls.set(`${row.job} ${row.call}`, row);
    if (row.kind === "reply" && row.summary && isRepeated(row.summary, latestText)) row.summary = undefined;
    if (row.kind === "result" && call) call.result = row;
    else if (row.kind === "output" && last?.kind === "output" && last.job === row.job) last.text += `\n${row.text}`;
    else rows.push(row);
    const latest = rows.at(-1);
    if (latest?.kind === "round") latestText = undefined;
    if (latest?.kind === "message" || latest?.kind === "output") latestText = latest.text;
  }

  const [unfinished, last] = [pages.at(-1)?.unfinished, rows.at(-1)];
  if (unfinished && last?.kind === "output") last.text += `\n${unfinished}`;
  else if (unfinished) rows.push({ id: "unfinished", kind: "output", job: "r0", text: unfinished });
  return rows;
}
