import { expect, test } from "vitest";
import { webhook } from "../../src/sources/webhook.js";

const read = (type, body, headers = {}, options = {}) =>
  webhook
    .open({ token: "t", ...options })
    .hook.read({ headers: { "content-type": type, ...headers }, body: Buffer.from(body) })[0];
const FORM = "application/x-www-form-urlencoded";

test.each([
  ["application/json; charset=utf-8", '\ufeff{"a":1}', { a: 1 }],
  ["application/vnd.api+json", "[1]", [1]],
  ["application/json", "", {}],
  ["application/json", '{"id":12345678901234567890}', { id: "12345678901234567890" }],
  [FORM, "a=1&b=x+y&b=%E6%8C%89&__proto__=p", JSON.parse('{"a":"1","b":["x y","按"],"__proto__":"p"}')],
  [FORM, '{"a":"b=c&d"}', { a: "b=c&d" }],
  ["text/plain", "[warn] disk is full", "[warn] disk is full"],
  ["text/plain; charset=gbk", [0xb0, 0xb4], "按"],
  [undefined, '{"a":1}', { a: 1 }],
])("a %s body %j is data", (type, body, data) => {
  expect(read(type, body).data).toEqual(data);
});

test.each([
  ["application/json", '{"a":', /not valid JSON/],
  [FORM, '{"a":', /not valid JSON/],
  ["text/plain", [0xff, 0xfe, 0x00], /not text in its charset/],
])("a %s body %j is refused", (type, body, message) => {
  expect(() => read(type, body)).toThrow(message);
});

test("type and subject come from the body, and the key from a header", () => {
  const body = '{"type":"order.stuck","subject":42}';
  expect(read("application/json", body, { "idempotency-key": "k" })).toMatchObject({
    type: "order.stuck",
    subject: "42",
    key: "k",
  });
  expect(read("application/json", "{}", { "webhook-id": "w" })).toMatchObject({
    type: "webhook",
    subject: undefined,
    key: "w",
  });
});

test("`map` gives other paths", () => {
  const map = { type: "event.name", subject: "order.id", key: "id", actor: "by" };
  const body = '{"type":"no","event":{"name":"paid"},"order":{"id":7},"id":"x","by":"ann"}';
  expect(read("application/json", body, {}, { map })).toMatchObject({
    type: "paid",
    subject: "7",
    key: "x",
    actor: "ann",
  });
});

test.each([
  ["Bearer 口令-token", true],
  ["bearer 口令-token", true],
  ["Bearer 口令-toke", false],
  ["口令-token", false],
  ["Bearer ", false],
])("the authorization %j is accepted: %s", async (header, accepted) => {
  const refusal = await webhook
    .open({ token: "口令-token" })
    .hook.refuse({ authorization: Buffer.from(header).toString("latin1") });
  expect(refusal === undefined).toBe(accepted);
});
