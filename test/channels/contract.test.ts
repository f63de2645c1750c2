import { describe, expect, test } from "vitest";
import { CHANNEL_CONTRACT } from "../../src/contracts/channel.js";
import { subjectOf } from "../support/contracts.js";

// The kinds that send with one plain request. test/system/channels.test.ts takes every kind through a whole hub.
const SAMPLES = {
  discord: { settings: (url) => ({ url }), response: { id: "1" } },
  dingtalk: { settings: (url) => ({ url }), response: { errcode: 0 } },
  wecom: { settings: (url) => ({ url }), response: { errcode: 0 } },
};

describe.each(Object.entries(SAMPLES))("%s", (use, sample) => {
  test.for(CHANNEL_CONTRACT)("$name", async ({ run }) => {
    await expect(run(subjectOf(use, sample))).resolves.toBeUndefined();
  });
});
