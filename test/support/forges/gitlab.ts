import { fakeServer } from "../servers.js";
import { failOnFaults, findGitLabFaults, isDescribed } from "./api-description.js";

export const GITLAB_TOKEN = "glpat-a-token-for-the-fake";

const PROJECT = "acme/web/app";
const PAGE_SIZE = 2;
const USERS = ["helper", "ann", "tess", "eve", "project_1_bot_ab12"];
/** The token's user and Ann are Developers, and Tess is a Reporter. */
const ACCESS_LEVELS = { helper: 30, ann: 30, tess: 20 };

export const gitlabUser = (username) => ({ id: USERS.indexOf(username) + 1, username, state: "active" });
export const notFound = (what = "") => [404, { message: `404 ${what ? `${what} Not Found` : "Not found"}` }];

/**
 * A fake of GitLab's REST API with projects, members, issues and notes, written from GitLab's documentation and source.
 * It is served below `/gitlab`, as a self-managed server may be. Its clock stands still until `pass` moves it. To add a
 * call, push `[method, pattern, (project, call, ...groups) => [status, body]]` to `routes`; the pattern is for the path
 * below the project. `intercept` sees each call first, and may answer it.
 */
export async function fakeGitLab() {
  const [histories, edits] = [new Map(), new Map()];
  const time = () => new Date(gitlab.now).toISOString();
  const made = () => ({ id: ++gitlab.lastId, created_at: time(), updated_at: time() });
  const entry = (by) => ({ id: ++gitlab.lastId, created_at: time(), user: gitlabUser(by) });
  // A note moves its item's time only if that is over a minute old.
  const touch = (item) => gitlab.now - Date.parse(item.updated_at) > 60_000 && (item.updated_at = time());

  const gitlab = {
    now: Date.parse("2020-02-02T00:00:00Z"),
    lastId: 100,
    projects: [],
    /** Each call's method and path. */
    requests: [],
    /** The quick actions that GitLab would have run, such as `/merge`. */
    commands: [],
    intercept: undefined,
    routes: [],
    pass: (seconds) => (gitlab.now += seconds * 1000),

    addProject(path) {
      const fields = { path_with_namespace: path, visibility: "private", runners_token: "the-runners-token" };
      gitlab.projects.push({ fields: { id: gitlab.projects.length + 1, ...fields }, issues: [], merge_requests: [] });
      return gitlab.projects.at(-1);
    },
    /** An item's lists, under the names that they have in the API. */
    historyOf(item) {
      if (!histories.has(item))
        histories.set(item, { notes: [], resource_label_events: [], resource_state_events: [] });
      return histories.get(item);
    },
    open(kind = "issues", by = "ann", fields = {}) {
      const items = gitlab.app[kind];
      const usual = { title: "No colour", description: "", state: "opened", labels: [], author: gitlabUser(by) };
      items.push({ ...made(), iid: items.length + 1, ...usual, ...fields });
      return items.at(-1);
    },
    note(item, body, by = "ann", fields = {}) {
      touch(item);
      const note = { ...made(), body, author: gitlabUser(by), system: false, internal: false, type: null, ...fields };
      gitlab.historyOf(item).notes.push(note);
      return note;
    },
    /** With no `by`, the note only gets a reaction. */
    edit(item, note, body, by?) {
      touch(item);
      const lastEditedBy = { id: `gid://gitlab/User/${gitlabUser(by).id}`, username: by };
      if (by) edits.set(note.id, { lastEditedAt: time(), lastEditedBy });
      return Object.assign(note, { body, updated_at: time() });
    },
    label(item, action, names, by = "ann") {
      const others = item.labels.filter((name) => !names.includes(name));
      Object.assign(item, { labels: action === "add" ? [...others, ...names] : others, updated_at: time() });
      for (const name of names)
        gitlab.historyOf(item).resource_label_events.push({ ...entry(by), action, label: { name } });
    },
    become(item, state, by = "ann") {
      Object.assign(item, { state: state.replace("reopened", "opened"), updated_at: time() });
      gitlab.historyOf(item).resource_state_events.push({ ...entry(by), state });
    },
    /** Returns a text as GitLab stores it, which is without its quick actions. */
    runCommands: (text) =>
      text.replaceAll("\r", "").replaceAll(/^\/\w+.*$/gm, (command) => (gitlab.commands.push(command), "")),

    page({ path, query }, all) {
      const key = query.get("order_by");
      const sorted = key ? all.toSorted((a, b) => b[key].localeCompare(a[key]) || b.id - a.id) : all;
      const items = query.get("sort") === "asc" ? sorted.toReversed() : sorted;
      const number = Number(query.get("page") ?? 1);
      const next = new URLSearchParams({ ...Object.fromEntries(query), page: String(number + 1) });
      const link = items.length > number * PAGE_SIZE ? { link: `<${server.url}${path}?${next}>; rel="next"` } : {};
      return [200, items.slice((number - 1) * PAGE_SIZE, number * PAGE_SIZE), link];
    },
  };

  function listItems(project, call, kind) {
    const given = (key) => call.query.get(key) ?? "";
    const fits = (item) =>
      ["", "all", item.state].includes(given("state")) &&
      ["", item.source_branch].includes(given("source_branch")) &&
      item.created_at >= given("created_after") &&
      item.updated_at >= given("updated_after");
    return gitlab.page(call, project[kind].filter(fits).toReversed());
  }

  function member(_, __, id) {
    const username = USERS[id - 1];
    return ACCESS_LEVELS[username]
      ? [200, { ...gitlabUser(username), access_level: ACCESS_LEVELS[username] }]
      : notFound();
  }

  function editNote(item, call, id) {
    const note = gitlab.historyOf(item).notes.find((each) => each.id === Number(id));
    return note ? [200, gitlab.edit(item, note, bodyOf(call), "helper")] : notFound();
  }

  function queryNote({ text }) {
    const id = Number(JSON.parse(text).variables.id.split("/").at(-1));
    const { body, updated_at } = [...histories.values()].flatMap(({ notes }) => notes).find((note) => note.id === id);
    return [200, { data: { note: { body, lastEditedAt: updated_at, lastEditedBy: null, ...edits.get(id) } } }];
  }

  const onItem = (answer) => (project, call, kind, iid, last) =>
    project[kind][iid - 1] ? answer(project[kind][iid - 1], call, last) : notFound();
  const bodyOf = ({ text }) => gitlab.runCommands(JSON.parse(text).body);
  gitlab.routes.push(
    ["GET", /^$/, (project) => [200, project.fields]],
    ["GET", /^\/members\/all\/(\d+)$/, member],
    ["GET", /^\/(issues|merge_requests)$/, listItems],
    [
      "GET",
      /^\/(issues|merge_requests)\/(\d+)\/(notes|resource_\w+)$/,
      onItem((item, call, list) => gitlab.page(call, gitlab.historyOf(item)[list])),
    ],
    [
      "POST",
      /^\/(issues|merge_requests)\/(\d+)\/notes$/,
      onItem((item, call) => [201, gitlab.note(item, bodyOf(call), "helper")]),
    ],
    ["PUT", /^\/(issues|merge_requests)\/(\d+)\/notes\/(\d+)$/, onItem(editNote)],
  );

  function route(call) {
    if (call.headers.authorization !== `Bearer ${GITLAB_TOKEN}`) return [401, { message: "401 Unauthorized" }];
    if (call.path === "/gitlab/api/graphql") return queryNote(call);
    const path = call.path.replace(/^\/gitlab\/api\/v4/, "");
    if (path === "/user") return [200, gitlabUser("helper")];
    if (path === "/users") return [200, USERS.filter((each) => each === call.query.get("username")).map(gitlabUser)];
    const [, id = "", rest] = /^\/projects\/([^/]+)(.*)$/.exec(path) ?? [];
    const [, pattern, answer] = gitlab.routes.find(([method, each]) => method === call.method && each.test(rest)) ?? [];
    if (!answer) return [404, { error: "404 Not Found" }];
    const name = decodeURIComponent(id);
    const project = gitlab.projects.find(({ fields }) => [`${fields.id}`, fields.path_with_namespace].includes(name));
    const [, ...groups] = pattern.exec(rest).map((part) => decodeURIComponent(part));
    return project ? answer(project, call, ...groups) : notFound("Project");
  }

  const check = failOnFaults(isDescribed && process.env.GITLAB_OPENAPI && findGitLabFaults);
  const server = await fakeServer((call) => {
    gitlab.requests.push(`${call.method} ${call.path}`);
    const intercepted = gitlab.intercept?.(call);
    const [status, body, headers] = intercepted ?? route(call);
    check({ ...call, path: call.path.replace(/^\/gitlab/, "") }, intercepted ? undefined : { status, body });
    // A job's log is plain text.
    if (typeof body === "string")
      return void call.response.writeHead(status, { "content-type": "text/plain" }).end(body);
    return [status, body, { date: new Date(gitlab.now).toUTCString(), ...headers }];
  });
  const [url, app] = [`${server.url}/gitlab`, gitlab.addProject(PROJECT)];
  const source = { use: "gitlab", poll: "60s", repos: [PROJECT], token: GITLAB_TOKEN, apiUrl: `${url}/api/v4` };
  return Object.assign(gitlab, { url, apiUrl: source.apiUrl, app, project: app.fields, source });
}
