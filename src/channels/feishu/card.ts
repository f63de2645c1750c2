import type { ChannelMessage } from "../message.js";

const COLOURS = { question: "blue", approval: "red", limit: "orange", notice: "grey" };

const plain = (content: string) => ({ tag: "plain_text", content });

/** Renders a message as a card of Feishu's schema 2.0, in the JSON text that its API takes. */
export function renderCard(message: ChannelMessage): string {
  const { kind, occasion, heading, title, parts, buttons, textValue, link } = message;
  const callback = (press: string) => [{ type: "callback", value: { press } }];
  const elements = [
    ...parts.map((part) => ({ tag: "div", text: plain(part.text) })),
    ...buttons.map(({ label, value, tone = "default" }) => button(tone, label, callback(value))),
    textValue && { tag: "input", placeholder: plain("Answer in your own words"), behaviors: callback(textValue) },
    link && button("text", link.label, [{ type: "open_url", default_url: link.url }]),
  ].filter(Boolean);
  const template = occasion === "closed" ? "grey" : COLOURS[kind];
  const header = { title: plain(title), subtitle: plain(heading), template };
  return JSON.stringify({ schema: "2.0", config: { update_multi: true }, header, body: { elements } });
}

/** Renders a text as a bare card. In a message of the type `text`, Feishu would read markup such as mentions. */
export function renderText(text: string): string {
  return JSON.stringify({ schema: "2.0", body: { elements: [{ tag: "div", text: plain(text) }] } });
}

function button(type: string, label: string, behaviors: object[]) {
  return { tag: "button", type, text: plain(label), behaviors };
}
