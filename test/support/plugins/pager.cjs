const { breakAutoLinks, callJson, defineChannel, plainText, z } = require("autoloop/plugin");

module.exports = defineChannel({
  apiVersion: 1,
  use: "pager",
  settings: z.object({ url: z.url() }),
  secretKeys: ["url"],
  answeredBy: "link",
  capabilities: { maxSize: 4000, sizeOf: (text) => breakAutoLinks(text).length, maxButtons: 0 },
  rates: [{ requests: 10, perMs: 1000 }],
  connect: ({ url }) => ({
    async send(message) {
      // A card holds strangers' text, which must not become a link or a mention.
      await callJson(url, { body: { text: plainText(message, breakAutoLinks) } });
      return message.key;
    },
  }),
  sample: { settings: (url) => ({ url }) },
});
