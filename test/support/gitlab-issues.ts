import { fakeServer } from "./servers.js";

const PROJECT = "acme/web/app";
const USERS = { ann: 7, eve: 8, bot: 9 };
const user = (username) => ({ id: USERS[username], username });

/**
 * A fake of the issues, merge requests and notes of one GitLab project, written from GitLab's documentation and source.
 * Its clock stands still until `pass` moves it. Ann and the token's user are developers. `intercept` may answer a call.
 */
export async function fakeGitLabIssues({ pageSize = 2 } = {}) {
  let lastId = 100;
  const items = { issues: [], merge_requests: [] };
  const edits = new Map();
  const time = () => new Date(gitlab.now).toISOString();
  const made = () => ({ id: ++lastId, created_at: time(), updated_at: time() });
  // A note moves its item's time only if that is over a minute old.
  const touch = ({ fields }) => gitlab.now - Date.parse(fields.updated_at) > 60_000 && (fields.updated_at = time());

  const gitlab = {
    now: Date.parse("2020-02-02T00:00:00Z"),
    project: { id: 5, path_with_namespace: PROJECT, visibility: "private", runners_token: "the-runners-token" },
    requests: [],
    intercept: undefined,
    pass: (seconds) => (gitlab.now += seconds * 1000),
    open(kind = "issues", by = "ann") {
      const iid = items[kind].length + 1;
      const fields = {
        ...made(),
        iid,
        title: "No colour",
        description: "",
        state: "opened",
        labels: [],
        author: user(by),
      };
      items[kind].push({ fields, notes: [], resource_label_events: [], resource_state_events: [] });
      return items[kind].at(-1);
    },
    note(item, body, by = "ann", more = {}) {
      touch(item);
      item.notes.push({ ...made(), body, author: user(by), system: false, type: null, ...more });
      return item.notes.at(-1);
    },
    /** With no `by`, the note only gets a reaction. */
    edit(item, note, body, by?) {
      touch(item);
      Object.assign(note, { body, updated_at: time() });
      if (by)
        edits.set(note.id, {
          lastEditedAt: time(),
          lastEditedBy: { id: `gid://gitlab/User/${USERS[by]}`, username: by },
        });
    },
    label(item, action, names, by = "ann") {
      const others = item.fields.labels.filter((name) => !names.includes(name));
      Object.assign(item.fields, { labels: action === "add" ? [...others, ...names] : others, updated_at: time() });
      for (const name of names) item.resource_label_events.push({ ...made(), user: user(by), action, label: { name } });
    },
    become(item, state, by = "ann") {
      Object.assign(item.fields, { state: state.replace("reopened", "opened"), updated_at: time() });
      item.resource_state_events.push({ ...made(), user: user(by), state });
    },
  };

  function page({ path, query }, all) {
    const key = query.get("order_by");
    const sorted = key ? all.toSorted((a, b) => b[key].localeCompare(a[key]) || b.id - a.id) : all;
    const list = query.get("sort") === "asc" ? sorted.toReversed() : sorted;
    const number = Number(query.get("page") ?? 1);
    const next = new URLSearchParams({ ...Object.fromEntries(query), page: String(number + 1) });
    const link = list.length > number * pageSize ? { link: `<${server.url}${path}?${next}>; rel="next"` } : {};
    return [200, list.slice((number - 1) * pageSize, number * pageSize), link];
  }

  function route(call) {
    const { method, path, query, text } = call;
    if (path === "/api/v4/user") return [200, user("bot")];
    if (path === "/api/graphql") {
      const id = Number(JSON.parse(text).variables.id.split("/").at(-1));
      const { body, updated_at } = Object.values(items)
        .flatMap((list) => list.flatMap(({ notes }) => notes))
        .find((note) => note.id === id);
      return [200, { data: { note: { body, lastEditedAt: updated_at, lastEditedBy: null, ...edits.get(id) } } }];
    }
    const [project, kind, iid, list, id] = path.replace("/api/v4/projects/", "").split("/");
    if (![encodeURIComponent(PROJECT), "5"].includes(project)) return [404, { message: "404 Project Not Found" }];
    if (!kind) return [200, gitlab.project];
    if (kind === "members")
      return Number(list) === USERS.eve ? [404, { message: "404 Not found" }] : [200, { access_level: 30 }];
    if (!iid)
      return page(
        call,
        items[kind].map(({ fields }) => fields).filter(({ updated_at }) => updated_at >= query.get("updated_after")),
      );
    const item = items[kind][Number(iid) - 1];
    if (method === "GET") return page(call, item[list]);
    if (method === "POST") return [201, gitlab.note(item, JSON.parse(text).body, "bot")];
    const note = item.notes.find((each) => each.id === Number(id));
    if (!note) return [404, { message: "404 Not found" }];
    gitlab.edit(item, note, JSON.parse(text).body, "bot");
    return [200, note];
  }

  const server = await fakeServer((call) => {
    gitlab.requests.push(`${call.method} ${call.path}`);
    const [status, body, headers] = gitlab.intercept?.(call, route) ?? route(call);
    return [status, body, { date: new Date(gitlab.now).toUTCString(), ...headers }];
  });
  const source = {
    use: "gitlab",
    poll: "60s",
    repos: [PROJECT],
    token: "a-token-for-the-fake",
    apiUrl: `${server.url}/api/v4`,
  };
  return Object.assign(gitlab, { source });
}
