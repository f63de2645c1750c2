import { testChannel } from "../../hub/channel-test.js";
import { AutoloopError } from "../../text/errors.js";
import { quoted } from "../../text/phrases.js";
import { interrupted, type Session } from "../session.js";
import { dim, styled } from "../terminal.js";

/** Sends a test card, and at a terminal waits for its answer to come back. */
export async function doctor(session: Session, options: { channel: string; wait?: boolean }): Promise<number> {
  const { out, json } = session;
  const { channel, wait = out.isLive && !json } = options;
  const interruption = interrupted();
  const test = await testChannel(await session.act("record"), channel);
  const fail = (error: string) => new AutoloopError("refused", `Channel ${quoted(channel)}: ${error}.`);

  const sent = await Promise.race([test.sent(), interruption]);
  if (sent === "interrupted") return 130;
  if (sent.error !== undefined) throw fail(sent.error);
  if (!json) out.line(styled("green", "✓"), ` Sent the test card ${test.card} to ${quoted(channel)}.`);
  if (!wait || !test.hasButtons) {
    if (json) out.json({ channel, card: test.card, sent: true });
    return 0;
  }

  if (!json) out.line(dim("Press its button. Ctrl-C stops waiting."));
  const answered = await Promise.race([test.answered(), interruption]);
  if (answered === "interrupted") return 130;
  const by = answered.card?.answer?.by;
  if (by === undefined) throw fail(answered.error ?? `${test.card} was withdrawn before it was answered`);
  if (json) out.json({ channel, card: test.card, sent: true, answeredBy: by });
  else out.line(styled("green", "✓"), ` The answer came back, from ${by}.`);
  return 0;
}
