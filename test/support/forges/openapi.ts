/** The keywords that say nothing of a value's shape, or that Ajv would refuse as OpenAPI uses them. */
const IGNORED = /^(description|title|examples?|format|default|discriminator|nullable|deprecated|x-.*)$/;

/**
 * Returns a function that lists how a call and its reply break an OpenAPI 2 or 3 document. A request must be complete.
 * A reply may leave fields out, but a field that the document does not describe is a fault in both.
 */
export function openApiChecker(Ajv, document, { checksReplyTypes = true } = {}) {
  const ajv = new Ajv({ strict: false, allErrors: true, validateSchema: false, code: { optimize: false } });
  const validators = new Map();
  const resolve = (node) =>
    node?.$ref
      ? resolve(
          node.$ref
            .split("/")
            .slice(1)
            .reduce((at, key) => at[key], document),
        )
      : node;
  // A path with more fixed text is tried first, so that `/pulls/comments` is not taken for a pull request's number.
  const paths = Object.keys(document.paths)
    .toSorted((a, b) => b.replaceAll(/\{.*?\}/g, "").length - a.replaceAll(/\{.*?\}/g, "").length)
    .map((path) => ({
      path,
      pattern: new RegExp(
        `^${path
          .replaceAll(/[()*]/g, "\\$&")
          .replace(/(?<=\/git\/refs?\/)\{ref\}$/, ".+")
          .replaceAll(/\{.*?\}/g, "[^/]+")}$`,
      ),
    }));

  /** Turns an OpenAPI schema into a JSON Schema that allows no unknown field. */
  function convert(given, isReply, depth = 0) {
    const { allOf = [], ...own } = resolve(given);
    const parts = [...allOf.map(resolve), own];
    const { properties: _, items, oneOf, anyOf = oneOf, required, ...rest } = Object.assign({}, ...parts);
    const properties = Object.entries(Object.assign({}, ...parts.map((part) => part.properties)));
    const inner = (schema) => (depth < 6 ? convert(schema, isReply, depth + 1) : {});
    const isTyped = !isReply || checksReplyTypes;
    const schema = {
      ...(isTyped && Object.fromEntries(Object.entries(rest).filter(([key]) => !IGNORED.test(key)))),
      ...(required && !isReply && { required }),
      ...(items && { items: inner(items) }),
      ...(anyOf && { anyOf: anyOf.map(inner) }),
      ...(properties.length > 0 && {
        properties: Object.fromEntries(properties.map(([name, each]) => [name, inner(each)])),
        additionalProperties: rest.additionalProperties === true,
      }),
    };
    return rest.nullable ? { if: { type: "null" }, else: schema } : schema;
  }

  function validate(schema, value, isReply) {
    if (!validators.has(schema)) validators.set(schema, ajv.compile(convert(schema, isReply)));
    const validator = validators.get(schema);
    if (validator(value)) return [];
    const errors = validator.errors.filter(({ keyword }) => keyword !== "if");
    return errors.map(({ instancePath, message, params }) =>
      [instancePath.replaceAll(/\d+/g, "N"), message, params.additionalProperty].filter(Boolean).join(" "),
    );
  }

  function requestFaults(operation, { query, text }) {
    const parameters = (operation.parameters ?? []).map(resolve);
    const inQuery = parameters.filter((each) => each.in === "query");
    const faults = inQuery
      .filter(({ name, required }) => required && !query.has(name))
      .map(({ name }) => `the query lacks ${name}`);
    for (const [name, value] of query) {
      const parameter = inQuery.find((each) => each.name === name);
      const { type, enum: allowed } = resolve(parameter?.schema) ?? parameter ?? {};
      if (!parameter) faults.push(`the query has the unknown parameter ${name}`);
      else if (allowed?.includes(value) === false || (type === "integer" && !/^\d+$/.test(value)))
        faults.push(`${name} may not be ${value}`);
    }
    const schema =
      bodySchemaOf(resolve(operation.requestBody)) ?? parameters.find((each) => each.in === "body")?.schema;
    if (!schema) return text ? [...faults, "the call takes no body"] : faults;
    return [...faults, ...validate(schema, JSON.parse(text || "{}"), false).map((fault) => `request ${fault}`)];
  }

  function replyFaults(operation, { status, body }) {
    // The descriptions list only some of each call's errors.
    if (status >= 400) return [];
    const response = resolve(operation.responses[status]);
    if (!response) return [`the status ${status} is not described`];
    const schema = bodySchemaOf(response) ?? response.schema;
    return schema ? validate(schema, JSON.parse(JSON.stringify(body)), true).map((fault) => `reply ${fault}`) : [];
  }

  return (call, reply?) => {
    const method = call.method.toLowerCase();
    const { path } = paths.find((each) => document.paths[each.path][method] && each.pattern.test(call.path)) ?? {};
    if (!path) return [`${call.method} ${call.path} is not described`];
    const operation = document.paths[path][method];
    const faults = [...requestFaults(operation, call), ...(reply ? replyFaults(operation, reply) : [])];
    return faults.map((fault) => `${call.method} ${path}: ${fault}`);
  };
}

const bodySchemaOf = (message) => message?.content?.["application/json"]?.schema;
