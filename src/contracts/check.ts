// A contract is a list of checks that every kind of a seam must pass. `plugin test` and our own tests both run them.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { compileValue } from "../config/compile.js";
import { Secrets } from "../config/secrets.js";
import { rulesError } from "../hub/open.js";
import type { Home } from "../system/home.js";

/** What a check runs on: one kind, in a new home that has that kind. */
export interface Subject<Sample> {
  use: string;
  sample: Sample;
  home: Home;
  /** Registers what to do when the check is over, however it ends. */
  onEnd(cleanUp: () => unknown): void;
}

export interface Check<Sample> {
  name: string;
  appliesTo?(sample: Sample): boolean;
  /** Throws if the kind fails the check. */
  run: (subject: Subject<Sample>) => Promise<void>;
}

export function checksFor<Sample>(contract: Check<Sample>[], sample: Sample): Check<Sample>[] {
  return contract.filter((check) => check.appliesTo?.(sample) ?? true);
}

export function expectSame(what: string, actual: unknown, wanted: unknown): void {
  if (!isDeepStrictEqual(actual, wanted))
    throw new Error(`${what} should be ${JSON.stringify(wanted)}, but is ${JSON.stringify(actual)}.`);
}

export function expectThat(isTrue: unknown, fault: string): asserts isTrue {
  if (!isTrue) throw new Error(fault);
}

/** Compiles rules for a check, and returns them with their secrets. Throws if they have errors. */
export function compileFor({ home }: Subject<unknown>, rules: unknown) {
  const compiled = compileValue(rules, [], home);
  if (compiled.problems) throw rulesError(compiled.problems);
  const secrets = new Secrets(home);
  secrets.setProgramValues(compiled.inlineValues);
  return { ...compiled.ruleSet, secrets };
}

/** Starts a server on loopback that answers every request with `response`, under the `status` that it has then. */
export async function startService(subject: Subject<{ response?: unknown }>) {
  const service = { url: "", status: 200, requests: [] as string[], stop };
  const server = createServer((request, response) => {
    const answer = (body: string) => {
      service.requests.push(`${request.url} ${body}`);
      response.writeHead(service.status, { "content-type": "application/json", "retry-after": "7" });
      response.end(JSON.stringify(service.status === 200 ? (subject.sample.response ?? {}) : {}));
    };
    text(request).then(answer, () => response.destroy());
  });
  function stop() {
    server.close().closeAllConnections();
  }
  subject.onEnd(stop);
  await once(server.listen(0, "127.0.0.1"), "listening");
  service.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return service;
}
