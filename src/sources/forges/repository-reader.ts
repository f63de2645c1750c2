import { isRecord } from "../../text/json.js";
import { textAt } from "../fields.js";
import { ServiceError } from "../source.js";
import { isRefusal, type ForgeClient } from "./client.js";
import { MAX_PAGES } from "./polling.js";

export type Fields = Record<string, unknown>;

interface ListOptions {
  /** Paging stops after the page that has such an entry. */
  isLast?: (entry: Fields) => boolean;
  /** Set for a list whose total counts only the page, as that of Gitea's timeline does. */
  lacksTotal?: boolean;
}

/** Reads the API below one repository's path. One instance serves one poll, and fetches each object only once. */
export class RepositoryReader {
  /** The forge's time at the first response. */
  beganAt?: number;
  /** Set if a list had more than `MAX_PAGES` pages. */
  isTruncated = false;
  private readonly fetched = new Map<string, unknown>();

  constructor(
    private readonly client: ForgeClient,
    private readonly path: string,
    private readonly signal: AbortSignal,
  ) {}

  async details(): Promise<Fields> {
    const fields = await this.get("");
    if (isRecord(fields) && textAt(fields, "id")) return fields;
    throw new ServiceError('the reply is not a repository. Check "apiUrl"');
  }

  /** Caches an object that came in a list, which saves a request for it. */
  remember(target: string, fields: unknown): void {
    this.fetched.set(target, fields);
  }

  /** Fetches an issue or a pull request. Returns `undefined` if it was deleted, or moved to another repository. */
  async item(kind: "issues" | "pulls", number: string): Promise<Fields | undefined> {
    const fields = await unlessGone(this.get(`/${kind}/${Number(number)}`));
    return isRecord(fields) && textAt(fields, "number") === number ? fields : undefined;
  }

  /** Reads all pages of a list. `target` must have a query. */
  async list(target: string, { isLast, lacksTotal }: ListOptions = {}): Promise<Fields[]> {
    const entries = new Map<string | undefined, Fields>();
    // The first request names no page, because Gitea then gives some lists whole, and pages them wrongly otherwise.
    let url: string | undefined = this.path + target;
    for (let page = 1; url !== undefined && page <= MAX_PAGES; page += 1) {
      const { data, next, total = 0 } = await this.call(url);
      // Gitea gives null for an empty timeline.
      if (data !== null && !Array.isArray(data)) throw new ServiceError('the reply is not a list. Check "apiUrl"');
      const [found, before] = [(data ?? []).filter(isRecord), entries.size];
      for (const entry of found) entries.set(textAt(entry, "id"), entry);
      // Some of Gitea's lists have a total but no link to the next page.
      const hasMore = entries.size > before && (lacksTotal || entries.size < total);
      url = next ?? (hasMore ? `${this.path}${target}&page=${page + 1}` : undefined);
      if (isLast && found.some(isLast)) url = undefined;
    }
    this.isTruncated ||= url !== undefined;
    return [...entries.values()];
  }

  async get(target: string): Promise<unknown> {
    if (!this.fetched.has(target)) this.fetched.set(target, (await this.call(this.path + target)).data);
    return this.fetched.get(target);
  }

  /** Asks the GraphQL API. Returns `undefined` if the server is too old for the query, or the token may not use it. */
  async query(query: string, variables: object): Promise<unknown> {
    try {
      return await this.client.graphql(query, variables, { signal: this.signal, mayLack: true });
    } catch (error) {
      if (error instanceof ServiceError && error.details.isLasting && !isRefusal(error, 401)) return undefined;
      throw error;
    }
  }

  private async call(url: string) {
    const response = await this.client.call(url, { signal: this.signal });
    this.beganAt ??= response.at;
    return response;
  }
}

/** Resolves to `undefined` if what is read has been deleted since it was listed. */
export function unlessGone<Result>(read: Promise<Result>): Promise<Result | undefined> {
  return read.catch((error: unknown) => (isRefusal(error, 404, 410) ? undefined : Promise.reject(error)));
}

/** Returns the time at a dotted path, or NaN if there is none, so that every comparison with it is false. */
export function timeAt(data: unknown, path: string): number {
  return Date.parse(textAt(data, path) ?? "");
}
