import { valuesAt } from "../../core/rules/filter.js";
import { fetchWithProxy, readBodyEnd, type FetchOptions } from "../../system/http-client.js";
import { withTimeoutSignal } from "../../system/timers.js";
import { HOUR_MS } from "../../text/duration.js";
import { whyUnreachable } from "../../text/failures.js";
import { parseJson } from "../../text/json.js";
import { shorten } from "../../text/phrases.js";
import { isUnexpired } from "../../text/time.js";
import { fieldReader } from "../fields.js";
import { ServiceError } from "../source.js";
import { ApiRefusal, wordsOf } from "./refusals.js";

const GITHUB_HEADERS = { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" };
const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_DOWNLOAD_BYTES = 2_000_000;
/** The wait that GitHub recommends after a rate limit that names no time. */
const SLOW_DOWN_MS = 60_000;
const MAX_HOLD_MS = HOUR_MS;

export interface ApiRequest {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  body?: object;
  /** The ETag of this address's last response. If nothing changed, the status is 304 and no quota is used. */
  etag?: string;
  signal?: AbortSignal;
}

export interface ApiResponse {
  status: number;
  data: unknown;
  etag?: string;
  /** The address of the next page. */
  next?: string;
  /** The number of items on all pages together. Only Gitea sends it. */
  total?: number;
  /** When the response was made, by the forge's clock and to the second. */
  at: number;
}

interface RawResponse {
  status: number;
  headers: Record<string, string | undefined>;
  data?: unknown;
}

export function isRefusal(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiRefusal && statuses.includes(error.status);
}

/**
 * The HTTP client for the REST APIs of GitHub, Gitea and GitLab. It throws `ServiceError`s, whose wording never varies
 * for one cause, because each new wording is written to the log as a fact.
 */
export class ForgeClient {
  private blockedUntil = 0;
  private slowDowns = 0;

  constructor(
    private readonly token: string,
    private readonly apiUrl = "https://api.github.com",
    private readonly name = "GitHub",
  ) {}

  /** The query parameter that sets the size of a page. */
  get pageSizeKey(): string {
    return this.name === "Gitea" ? "limit" : "per_page";
  }

  /** Calls the API, following redirects on its own host. `target` is an encoded path, or a URL from a response. */
  async call(target: string, request: ApiRequest = {}): Promise<ApiResponse> {
    let url = this.resolve(target);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
      if (new URL(url).origin !== new URL(this.apiUrl).origin) {
        const message = `${this.name} points to ${new URL(url).origin}, which does not get the token. Check "apiUrl"`;
        throw new ServiceError(message, { isLasting: true });
      }
      const raw = await this.sendChecked(url, request);
      const { status, headers, data } = raw;
      const location = REDIRECTS.includes(status) && headers.location;
      if (!location) {
        const next = /<([^<>]+)>; *rel="next"/.exec(String(headers.link))?.[1];
        const total = Number(headers["x-total-count"]) || undefined;
        return { status, data, etag: headers.etag, next: next && new URL(next, url).href, total, at: serverTime(raw) };
      }
      url = new URL(location, url).href;
    }
    throw new ServiceError(`${this.name} redirects without end. Check "apiUrl"`, { isLasting: true });
  }

  /**
   * Calls the GraphQL API, which reports most errors with the status 200, and returns its `data`. With `mayLack`, an
   * object that is not found is null and no error.
   */
  async graphql(
    query: string,
    variables: object,
    options: { signal?: AbortSignal; mayLack?: boolean } = {},
  ): Promise<unknown> {
    const url = `${this.apiUrl.replace(/\/v[34]$/, "")}/graphql`;
    const { data: reply } = await this.call(url, {
      method: "POST",
      body: { query, variables },
      signal: options.signal,
    });
    const { at, all } = fieldReader(reply);
    const [type, said] = [at("errors.type") ?? at("errors.extensions.code"), all("errors.message").join(": ")];
    if (said === "" || (options.mayLack && type === "NOT_FOUND")) return valuesAt(reply, "data")[0];
    if (type?.startsWith("RATE_LIMIT")) throw this.holdFor(undefined);
    // An error of no type is a fault on GitHub's side, such as a timeout.
    if (type === undefined) throw new ServiceError(`${this.name} could not answer a query`);
    throw new ServiceError(`${this.name} refused (${shorten(said, 200)})`, { isLasting: true });
  }

  /** Downloads a text and returns its end. A redirect is followed to any host, but only the API's gets the token. */
  download(path: string): Promise<string> {
    return withTimeoutSignal(TIMEOUT_MS, undefined, async (signal) => {
      let [url, isApi] = [new URL(this.resolve(path)), true];
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
        isApi &&= url.origin === new URL(this.apiUrl).origin;
        if (isApi) this.requireNoHold();
        const headers = isApi ? this.commonHeaders() : {};
        const [response, text] = await this.fetchText(url, { headers, signal }, (given) =>
          readBodyEnd(given, MAX_DOWNLOAD_BYTES),
        );
        if (response.ok && response.headers.get("content-type")?.startsWith("text/html"))
          throw new ServiceError("the download is a web page, such as one that asks for a sign-in");
        if (response.ok) return text;
        const location = REDIRECTS.includes(response.status) && response.headers.get("location");
        if (!location)
          throw isApi
            ? this.toError(parseResponse(response, text))
            : new ServiceError(`the download failed with ${response.status}`);
        url = new URL(location, url);
      }
      throw new ServiceError("the download redirects without end");
    });
  }

  private async sendChecked(url: string, request: ApiRequest): Promise<RawResponse> {
    this.requireNoHold();
    const raw = await withTimeoutSignal(TIMEOUT_MS, request.signal, (signal) => this.send(url, { ...request, signal }));
    if (raw.status >= 400) throw this.toError(raw);
    this.slowDowns = 0;
    return raw;
  }

  /** Sends one request, and returns the response whatever its status. It follows no redirect and heeds no rate limit. */
  async send(target: string, { method = "GET", body, etag, signal }: ApiRequest): Promise<RawResponse> {
    const headers = {
      ...this.commonHeaders(),
      ...(body && { "content-type": "application/json" }),
      ...(etag && { "if-none-match": etag }),
    };
    const options = { method, headers, body: body && JSON.stringify(body), signal };
    return parseResponse(...(await this.fetchText(this.resolve(target), options, (response) => response.text())));
  }

  private commonHeaders(): Record<string, string> {
    return { authorization: `Bearer ${this.token}`, ...(this.name === "GitHub" && GITHUB_HEADERS) };
  }

  private async fetchText(url: string | URL, options: FetchOptions, read: (response: Response) => Promise<string>) {
    try {
      const response = await fetchWithProxy(url, options);
      return [response, await read(response)] as const;
    } catch (error) {
      throw new ServiceError(`${this.name} cannot be reached (${whyUnreachable(error, options.signal)})`);
    }
  }

  private resolve(target: string): string {
    return target.startsWith("/") ? this.apiUrl + target : target;
  }

  private toError(raw: RawResponse): ServiceError {
    const { status, headers, data } = raw;
    const said = wordsOf(data);
    // GitLab's headers have no `x-`.
    const limit = (name: string) => headers[`x-ratelimit-${name}`] ?? headers[`ratelimit-${name}`];
    const isSpent = limit("remaining") === "0";
    if (status === 429 || (status === 403 && (isSpent || "retry-after" in headers || /rate limit/i.test(said)))) {
      const untilResetMs = isSpent ? Number(limit("reset")) * 1000 - serverTime(raw) : NaN;
      return this.holdFor([Number(headers["retry-after"]) * 1000, untilResetMs].find(Number.isFinite));
    }
    if (status >= 500 || status === 408) return new ServiceError(`${this.name} answered ${status}`);
    return new ApiRefusal(this.name, status, said);
  }

  /** Holds back all requests after a rate limit, for the time that the forge asked or else for ever longer. */
  private holdFor(askedMs: number | undefined): ServiceError {
    const waitMs = Math.min(Math.max(askedMs ?? SLOW_DOWN_MS * 2 ** this.slowDowns, 1000), MAX_HOLD_MS);
    this.slowDowns += 1;
    this.blockedUntil = Date.now() + waitMs;
    return rateLimited(this.name, waitMs);
  }

  /** Throws during a hold, because GitHub may ban a client that keeps sending requests while it is rate limited. */
  private requireNoHold(): void {
    if (isUnexpired(this.blockedUntil, MAX_HOLD_MS, Date.now()))
      throw rateLimited(this.name, this.blockedUntil - Date.now());
  }
}

function parseResponse(response: Response, text: string): RawResponse {
  const raw = { status: response.status, headers: Object.fromEntries(response.headers) };
  try {
    return { ...raw, data: text === "" ? undefined : parseJson(text) };
  } catch {
    if (!response.ok) return raw;
    throw new ServiceError('the reply is not JSON. Check "apiUrl", and whether the network wants a sign-in');
  }
}

function rateLimited(name: string, retryAfterMs: number): ServiceError {
  return new ServiceError(`${name}'s rate limit is reached. It is asked again when it allows`, { retryAfterMs });
}

function serverTime({ headers }: RawResponse): number {
  return Date.parse(String(headers.date)) || Math.floor(Date.now() / 1000) * 1000;
}
