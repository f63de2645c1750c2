import { defineSource, ServiceError, z } from "autoloop/plugin";

export default defineSource({
  apiVersion: 1,
  use: "feed",
  polls: true,
  settings: z.object({ url: z.url() }),
  open: ({ url }) => ({
    poller: {
      everyMs: 60_000,
      async *poll({ signal }) {
        const response = await fetch(url, { signal }).catch(() => undefined);
        if (!response?.ok) throw new ServiceError("the feed cannot be read");
        const items = await response.json();
        yield { events: items.map((item) => ({ type: "item", key: item.id, data: item })) };
      },
    },
  }),
  sample: { settings: (url) => ({ url }), response: [{ id: "1" }] },
});
