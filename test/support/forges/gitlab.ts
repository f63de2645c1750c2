import { fakeServer } from "../servers.js";
import { failOnFaults, findGitLabFaults, isDescribed } from "./api-description.js";

export const GITLAB_TOKEN = "glpat-a-token-for-the-fake";

const USERS = ["helper", "ann", "tess", "eve", "project_1_bot_ab12"];
/** The token's user and Ann are Developers, and Tess is a Reporter. */
const ACCESS_LEVELS = { helper: 30, ann: 30, tess: 20 };

export const gitlabUser = (username) => ({ id: USERS.indexOf(username) + 1, username, state: "active" });
export const notFound = (what = "") => [404, { message: `404 ${what ? `${what} Not Found` : "Not found"}` }];

/**
 * A fake of GitLab's REST API with projects, members, issues and notes. It is served below `/gitlab`, as a self-managed
 * server may be. To add a call, push `[method, pattern, (project, call, ...groups) => [status, body]]` to `routes`; the
 * pattern is for the path below the project. `intercept` sees each call first, and may answer it.
 */
export async function fakeGitLab({ name = "acme/web/app", pageSize = 3 } = {}) {
  const gitlab = {
    apiUrl: "",
    now: Date.parse("2020-02-02T00:00:00Z"),
    lastId: 100,
    projects: [],
    requests: [],
    /** The quick actions that GitLab would have run, such as `/merge`. */
    commands: [],
    intercept: undefined,
    /** The time of something that happens now. Each call moves the clock on. */
    time: () => new Date((gitlab.now += 1000)).toISOString(),

    addProject(path) {
      const fields = { id: gitlab.projects.length + 1, path_with_namespace: path, visibility: "private" };
      gitlab.projects.push({ fields, issues: [], merge_requests: [], notes: new Map() });
      return gitlab.projects.at(-1);
    },
    openIssue({ by = "ann", ...fields } = {}) {
      const [iid, created_at] = [gitlab.app.issues.length + 1, gitlab.time()];
      const usual = {
        title: `Issue ${iid}`,
        description: "",
        state: "opened",
        labels: [],
        created_at,
        updated_at: created_at,
      };
      gitlab.app.issues.push({ id: ++gitlab.lastId, iid, author: gitlabUser(by), ...usual, ...fields });
      return gitlab.app.issues.at(-1);
    },
    notesOf: (item) => gitlab.app.notes.get(item) ?? gitlab.app.notes.set(item, []).get(item),
    note(item, body, by = "ann", fields = {}) {
      const created_at = (item.updated_at = gitlab.time());
      const usual = { author: gitlabUser(by), created_at, updated_at: created_at, system: false, internal: false };
      gitlab.notesOf(item).push({ id: ++gitlab.lastId, body, ...usual, ...fields });
      return gitlab.notesOf(item).at(-1);
    },
    /** Returns a text as GitLab stores it, which is without its quick actions. */
    runCommands: (text) =>
      text.replaceAll("\r", "").replaceAll(/^\/\w+.*$/gm, (command) => (gitlab.commands.push(command), "")),

    page({ path, query }, items) {
      const size = Math.min(Number(query.get("per_page") ?? 20), pageSize);
      const number = Number(query.get("page") ?? 1);
      const next = new URLSearchParams({ ...Object.fromEntries(query), page: String(number + 1) });
      const link = items.length > number * size ? { link: `<${server.url}${path}?${next}>; rel="next"` } : {};
      return [200, items.slice((number - 1) * size, number * size), { ...link, "x-total": String(items.length) }];
    },
    routes: [],
  };

  const onItem = (answer) => (project, call, kind, iid, noteId) => {
    const item = project[kind].find((each) => each.iid === Number(iid));
    return item
      ? answer(
          item,
          call,
          gitlab.notesOf(item).find(({ id }) => id === Number(noteId)),
        )
      : notFound();
  };
  const bodyOf = ({ text }) => gitlab.runCommands(JSON.parse(text).body);
  const NOTES = /^\/(issues|merge_requests)\/(\d+)\/notes$/;
  gitlab.routes.push(
    ["GET", /^$/, (project) => [200, project.fields]],
    [
      "GET",
      /^\/members\/all\/(\d+)$/,
      (_, __, id) => {
        const [username, level] = [USERS[id - 1], ACCESS_LEVELS[USERS[id - 1]]];
        return level ? [200, { ...gitlabUser(username), access_level: level }] : notFound();
      },
    ],
    [
      "GET",
      NOTES,
      onItem((item, call) =>
        gitlab.page(call, call.query.get("sort") === "asc" ? gitlab.notesOf(item) : gitlab.notesOf(item).toReversed()),
      ),
    ],
    ["POST", NOTES, onItem((item, call) => [201, gitlab.note(item, bodyOf(call), "helper")])],
    [
      "PUT",
      /^\/(issues|merge_requests)\/(\d+)\/notes\/(\d+)$/,
      onItem((_, call, note) =>
        note ? [200, Object.assign(note, { body: bodyOf(call), updated_at: gitlab.time() })] : notFound(),
      ),
    ],
  );

  function route(call) {
    if (call.headers.authorization !== `Bearer ${GITLAB_TOKEN}`) return [401, { message: "401 Unauthorized" }];
    const path = call.path.replace(/^\/gitlab\/api\/v4/, "");
    if (path === "/user") return [200, gitlabUser("helper")];
    if (path === "/users") return [200, USERS.filter((each) => each === call.query.get("username")).map(gitlabUser)];
    const [, id = "", rest] = /^\/projects\/([^/]+)(.*)$/.exec(path) ?? [];
    const [, pattern, answer] = gitlab.routes.find(([method, each]) => method === call.method && each.test(rest)) ?? [];
    if (!answer) return [404, { error: "404 Not Found" }];
    const project = gitlab.projects.find(({ fields }) =>
      [`${fields.id}`, fields.path_with_namespace].includes(decodeURIComponent(id)),
    );
    return project
      ? answer(
          project,
          call,
          ...pattern
            .exec(rest)
            .slice(1)
            .map((part) => decodeURIComponent(part)),
        )
      : notFound("Project");
  }

  const check = failOnFaults(isDescribed && process.env.GITLAB_OPENAPI && findGitLabFaults);
  const server = await fakeServer(async (call) => {
    const intercepted = await gitlab.intercept?.(call);
    const [status, body, headers] = intercepted ?? route(call);
    check({ ...call, path: call.path.replace(/^\/gitlab/, "") }, intercepted ? undefined : { status, body });
    gitlab.requests.push({ method: call.method, path: call.path, query: call.query, text: call.text, status });
    // A job's log is plain text.
    if (typeof body === "string")
      return void call.response.writeHead(status, { "content-type": "text/plain" }).end(body);
    return [status, body, { date: new Date(gitlab.now).toUTCString(), ...headers }];
  });
  return Object.assign(gitlab, {
    url: `${server.url}/gitlab`,
    apiUrl: `${server.url}/gitlab/api/v4`,
    app: gitlab.addProject(name),
  });
}
