// The traffic that the fake logged, against GitHub's GraphQL schema and OpenAPI description.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { buildClientSchema, graphqlSync, NoDeprecatedCustomRule, parse, validate } from "graphql";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const traffic = read(process.argv[2]).trim().split("\n").map(JSON.parse);
const schema = buildClientSchema(JSON.parse(read("node_modules/@octokit/graphql-schema/schema.json")));
// Ajv refuses `nullable` without a type. Leaving it out there only makes the check stricter.
const description = read("node_modules/@octokit/openapi/generated/api.github.com.deref.json");
const openapi = JSON.parse(description, function (key, value) {
  return key === "nullable" && !this.type ? undefined : value;
});
const ajv = addFormats(new Ajv({ strict: false, logger: false }));
const seen = new Map();
// Where a query asks for no `__typename`, the first of these keys tells the type.
const TYPES = { oid: "Commit", history: "Commit", id: "IssueComment", beforeCommit: "HeadRefForcePushedEvent", createdAt: "BaseRefChangedEvent" };

// Running the query over the fake's own reply checks the query, its variables, and that reply.
function checkQuery({ body, reply }) {
  if (reply.errors) return "a refused query";
  assert.deepEqual(validate(schema, parse(body.query), [NoDeprecatedCustomRule]), []);
  const result = graphqlSync({
    schema,
    source: body.query,
    variableValues: body.variables,
    rootValue: reply.data,
    // The reply's keys are the query's aliases.
    fieldResolver: (value, _arguments, _context, { path }) => value[path.key],
    typeResolver: (value, _context, { path }) =>
      path.prev?.key === "basePushes"
        ? "BaseRefForcePushedEvent"
        : (value.__typename ?? Object.entries(TYPES).find(([key]) => key in value)[1]),
  });
  assert.deepEqual(JSON.parse(JSON.stringify(result)), reply);
  return body.query.split("(")[0];
}

// Every key must be one that GitHub describes. `required` is for requests: the fake's replies are short.
function checkKeys(value, described, where) {
  if (Array.isArray(value)) return value.forEach((item) => checkKeys(item, described.items, where));
  if (typeof value !== "object" || value === null) return;
  const known = properties(described, value);
  for (const [key, inner] of Object.entries(value)) {
    if (described.additionalProperties === true) continue;
    assert(known[key], `${where}: GitHub describes no key ${key}`);
    checkKeys(inner, known[key], where);
  }
}

// Of several alternatives, those count that allow the value's `type`.
function properties(described, value) {
  const parts = [described.allOf, described.oneOf, described.anyOf].flatMap((list) => list ?? []).map((part) => properties(part, value));
  const all = Object.assign({}, described.properties, ...parts);
  return (described.allOf || "type" in value) && all.type?.enum?.includes(value.type) === false ? {} : all;
}

function checkRest({ method, path, query, body, status, reply }) {
  // A file's path and a git ref, at the end of a route, have slashes of their own.
  const pattern = (route) => route.replace(/(?<=contents\/|git\/refs?\/)\{\w+\}$/, ".+").replace(/\{\w+\}/g, "[^/]+");
  const fits = (route) => new RegExp(`^/api/v3${pattern(route)}$`).test(path);
  const route = Object.keys(openapi.paths).find((route) => fits(route) && openapi.paths[route][method.toLowerCase()]);
  assert(route, `GitHub describes no ${method} ${path}`);
  const [operation, where] = [openapi.paths[route][method.toLowerCase()], `${method} ${route}`];
  for (const [name, value] of new URLSearchParams(query)) {
    const parameter = operation.parameters.find((known) => known.name === name && known.in === "query");
    assert(parameter && (parameter.schema.enum?.includes(value) ?? true), `${where}: ${name}=${value}`);
  }
  const request = operation.requestBody?.content["application/json"].schema;
  assert.equal(body === null, !request, `${where}: a body`);
  if (request) {
    assert(ajv.validate(request, body), `${where}: ${ajv.errorsText()}`);
    checkKeys(body, request, where);
  }
  // Only Enterprise Server has this key, and the description is github.com's.
  if (route === "/meta") delete reply.installed_version;
  // Older versions of the API answer a dispatch with no content, and newer ones with the run.
  if (status < 300 && status !== 204) {
    assert(operation.responses[status], `${where}: GitHub never answers ${status}`);
    checkKeys(reply, operation.responses[status].content["application/json"].schema, where);
  }
  return where;
}

for (const exchange of traffic) {
  const kind = exchange.path.endsWith("/graphql") ? checkQuery(exchange) : checkRest(exchange);
  seen.set(kind, (seen.get(kind) ?? 0) + 1);
}
for (const [kind, count] of seen) console.log(`${String(count).padStart(5)} ${kind}`);
assert.equal(seen.size, 51, "each query and route that the program uses, and a refused query");
