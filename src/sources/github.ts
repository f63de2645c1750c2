import { Webhooks } from "@octokit/webhooks";
import { valuesAt } from "../core/matching.js";
import { AutoloopError } from "../text/errors.js";
import { asText, isRecord, parseJson } from "../text/json.js";
import { isForm, textOf } from "./body.js";
import { standingOf } from "./github-standing.js";
import { footprintOf } from "./footprint.js";
import { defineSource, type Hook, type Request, type SourceEvent } from "./source.js";
import { z } from "zod";

const SUBJECT_STATES = new Map<string, SourceEvent["subjectState"]>([
  ["closed", "closed"],
  ["deleted", "closed"],
  ["transferred", "closed"],
  ["reopened", "reopened"],
]);

export const github = defineSource({
  settings: z.object({ secret: z.string().min(1) }),
  secretKeys: ["secret"],
  family: "forge",
  knowsMembers: () => true,
  open({ secret }) {
    const webhooks = new Webhooks({ secret });
    const refuse: Hook["refuse"] = async (headers, body) => {
      const signature = headers["x-hub-signature-256"];
      if (!signature) return "The request is not signed. Set the secret in the webhook's settings on GitHub.";
      if (!body) return undefined;
      const matches = body.length > 0 && (await webhooks.verify(body.toString(), signature));
      return matches ? undefined : "The signature does not match. GitHub and this source must have the same secret.";
    };
    return { hook: { refuse, read } };
  },
});

function read(request: Request): SourceEvent[] {
  const { "x-github-event": name, "x-github-delivery": key } = request.headers;
  if (!name || !key) throw new AutoloopError("usage", "missing the header X-GitHub-Event or X-GitHub-Delivery");
  const text = textOf(request);
  const data = parseJson((isForm(request) && new URLSearchParams(text).get("payload")) || text);
  if (!isRecord(data)) throw new AutoloopError("usage", "not a JSON object");

  const at = (path: string) => asText(valuesAt(data, path.split("."))[0]);
  const action = at("action");
  const repository = at("repository.full_name");
  const number = at("issue.number") ?? at("pull_request.number") ?? at("discussion.number");
  const isAboutSubject = ["issues", "pull_request", "discussion"].includes(name);
  return [
    {
      type: action === undefined ? name : `${name}.${action}`,
      key,
      subject: repository && number && `${repository}#${number}`,
      actor: at("sender.login"),
      standing: standingOf(name, data),
      subjectState: isAboutSubject ? SUBJECT_STATES.get(action ?? "") : undefined,
      quiet: name === "ping",
      footprint: footprintOf(name, data),
      data,
    },
  ];
}
