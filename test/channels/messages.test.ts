// The payloads follow the types in each service's SDK.
import { describe, expect, test } from "vitest";
import { readMessage as readFeishu } from "../../src/channels/feishu/messages.js";
import { readMessage as readSlack } from "../../src/channels/slack/messages.js";
import { readMessage as readTelegram } from "../../src/channels/telegram/messages.js";
import { splitQuotes } from "../../src/hub/outbox/typed-text.js";

describe("Telegram", () => {
  const reply = (id) => ({ reply_to_message: { message_id: 3, chat: { id: -7 }, from: { id } } });
  const read = (fields) =>
    readTelegram(
      { message_id: 9, date: 5, chat: { id: -7, type: "group" }, from: { id: 42 }, ...reply(1), ...fields },
      1,
    );

  test("a reply names the message that it is to", () => {
    const message = { id: "-7/9", user: { id: "42" }, sentAt: 5000, replyTo: "-7/3", isToBot: true, hasFiles: false };
    expect(read({ text: "Go" })).toEqual({ ...message, text: "Go" });
    expect(read({ caption: "Like this", photo: [] })).toEqual({ ...message, text: "Like this", hasFiles: true });
  });

  test.each([
    [{ text: "Fix\none\ntwo\nnow", entities: [{ type: "blockquote", offset: 4, length: 7 }] }, "Fix\nnow", "one\ntwo"],
    [{ text: "😀 bad rest", entities: [{ type: "expandable_blockquote", offset: 3, length: 3 }] }, "😀 \n rest", "bad"],
    [{ text: "Not this", quote: { text: "a\nb" } }, "Not this", "a\nb"],
    [{ text: "/do deploy: all", forward_origin: { type: "user" } }, "", "/do deploy: all"],
    [{ text: "x", via_bot: { id: 8 } }, "", "x"],
    [
      { text: "See it now", entities: [{ type: "text_link", offset: 4, length: 2, url: "http://a" }] },
      "See it (http://a) now",
      "",
    ],
    [{ text: "/do@acme_bot work: it", ...reply(2) }, "do work: it", ""],
  ])("%j has the words %j and the quote %j", (fields, words, quote) => {
    expect(splitQuotes(read(fields).text)).toEqual({ words, quote });
  });

  test.each([reply(2), { from: { id: 8, is_bot: true } }, { from: undefined }])("%j is not for the bot", (fields) => {
    expect(read({ text: "do work: it", ...fields })).toBeUndefined();
  });
});

describe("Slack", () => {
  const read = (fields) =>
    readSlack({
      authorizations: [{ user_id: "UBOT" }],
      event: { type: "message", user: "U1", channel: "C1", channel_type: "channel", ts: "5.000100", ...fields },
    })?.message;

  test.each([
    [{ text: "<@UBOT> a &lt;b&gt; &amp;amp; <http://main.py|main.py>" }, "a <b> &amp; main.py", ""],
    [{ text: "See <http://a/b|this> in <#C2|ops>, <http://c>" }, "See this (http://a/b) in #ops, http://c", ""],
    [{ text: "&gt; theirs\nmine" }, "mine", "theirs"],
    [{ text: "mine\n&gt;&gt;&gt; one\ntwo" }, "mine", "one\ntwo"],
    [{ text: "mine", attachments: [{ text: "shared\ntext" }], subtype: "thread_broadcast" }, "mine", "shared\ntext"],
  ])("%j has the words %j and the quote %j", (fields, words, quote) => {
    expect(splitQuotes(read(fields).text)).toEqual({ words, quote });
  });

  test("only a direct message or a mention is surely for the bot", () => {
    const messages = [{ text: "do x" }, { text: "<@UBOT> do x" }, { text: "do x", channel_type: "im" }].map(read);
    expect(messages.map(({ isToBot }) => isToBot)).toEqual([false, true, true]);
  });

  test.each([{ bot_id: "B1" }, { subtype: "message_changed" }, { text: "<@U2> look" }, { type: "app_mention" }])(
    "%j is not read",
    (fields) => expect(read({ text: "Go", thread_ts: "1.0", ...fields })).toBeUndefined(),
  );
});

describe("Feishu", () => {
  const mentions = [
    { key: "@_user_1", name: "autoloop", mentioned_type: "bot" },
    { key: "@_user_2", name: "Bob", mentioned_type: "user" },
  ];
  const read = (message_type, content, sender_type = "user") =>
    readFeishu({
      sender: { sender_type, sender_id: { open_id: "ou_1" } },
      message: {
        message_id: "om_9",
        create_time: "5",
        chat_type: "group",
        message_type,
        content: JSON.stringify(content),
        mentions,
      },
    });

  test("text and rich text become plain text, without the mention of the bot", () => {
    expect(read("text", { text: "@_user_1 Ask @_user_2" })).toMatchObject({ text: "Ask @Bob", isToBot: true });
    const content = [
      [
        { tag: "at", user_id: "@_user_1" },
        { tag: "text", text: " See " },
        { tag: "a", text: "it", href: "http://a" },
      ],
      [{ tag: "img", image_key: "k" }],
    ];
    expect(read("post", { title: "", content })).toMatchObject({ text: "See it (http://a)", hasFiles: true });
    expect(read("merge_forward", { text: "theirs" })).toMatchObject({ text: "", hasFiles: true, isToBot: false });
  });

  test("a bot's message, and one to another person, are not read", () => {
    expect([read("text", { text: "Go" }, "bot"), read("text", { text: "@_user_2 look" })]).toEqual([
      undefined,
      undefined,
    ]);
  });
});
