// Checks the calls to a fake forge, and its replies, against the vendor's published description of the API.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { load } from "js-yaml";
import { expect, onTestFinished } from "vitest";
import { ROOT } from "../world.js";
import { openApiChecker } from "./openapi.js";

/** Only the system tests install the descriptions. */
export const isDescribed = process.env.TEST_API_DESCRIPTIONS === "required";

const FOLDER = join(ROOT, "test/system/api-descriptions");
const require = createRequire(join(FOLDER, "package.json"));
const read = (file) => readFileSync(join(FOLDER, "node_modules/@octokit", file), "utf8");
let [gitHubRest, gitHubSchema, gitLabRest] = [undefined, undefined, undefined];

/** Returns a function to call with each call and its reply. The test fails at its end if `findFaults` found any. */
export function failOnFaults(findFaults) {
  if (!findFaults) return () => undefined;
  const calls = [];
  onTestFinished(() => {
    const faults = new Set(calls.flatMap(([call, reply]) => findFaults(call, reply)));
    expect([...faults], "calls that break the API's description").toEqual([]);
  });
  return (call, reply) => calls.push([call, structuredClone(reply)]);
}

export function findGitHubFaults(call, reply?) {
  if (call.path === "/graphql") return findGraphQlFaults(JSON.parse(call.text), reply?.body);
  gitHubRest ??= openApiChecker(require("ajv"), JSON.parse(read("openapi/generated/api.github.com.json")));
  return gitHubRest(call, reply);
}

/**
 * No package has GitLab's description, so `GITLAB_OPENAPI` must name a copy of doc/api/openapi/openapi_v2.yaml. That
 * file lacks the calls for notes, events, users and merge trains, and gives most fields of replies as strings.
 */
export function findGitLabFaults(call, reply?) {
  if (/\/(notes|resource_\w+_events|users?|merge_trains|graphql)(\/|$)/.test(call.path)) return [];
  gitLabRest ??= openApiChecker(
    require("ajv"),
    load(readFileSync(process.env.GITLAB_OPENAPI, "utf8"), { json: true }),
    {
      checksReplyTypes: false,
    },
  );
  // For approvals, the file has only the free edition's reply.
  return gitLabRest(call, call.path.endsWith("/approvals") ? undefined : reply);
}

/** Validates a query, and then runs it on the fake's data. The result is that data only if its fields and types fit. */
function findGraphQlFaults({ query, variables }, reply) {
  const graphql = require("graphql");
  const schema = (gitHubSchema ??= graphql.buildSchema(read("graphql-schema/schema.graphql"), { assumeValid: true }));
  const document = graphql.parse(query);
  const faults = graphql.validate(schema, document).map(String);
  if (faults.length > 0 || !reply?.data) return faults;

  const typeResolver = (_value, _context, _info, abstract) => {
    const names = schema.getPossibleTypes(abstract).map(({ name }) => name);
    return names.find((name) => query.includes(`... on ${name} `)) ?? names[0];
  };
  const { data, errors } = graphql.executeSync({
    schema,
    document,
    rootValue: reply.data,
    variableValues: variables,
    typeResolver,
  });
  const isSame = isDeepStrictEqual(JSON.parse(JSON.stringify(data ?? null)), reply.data);
  return errors?.map(String) ?? (isSame ? [] : [`the reply does not fit its query: ${JSON.stringify(reply.data)}`]);
}
