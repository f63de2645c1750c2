import { valuesAt } from "../core/rules/filter.js";
import { isRefusal, type ApiRequest, type ApiResponse, type ForgeClient } from "../sources/forges/client.js";
import { ServiceError } from "../sources/source.js";
import { isRecord } from "../text/json.js";

const MAX_PAGES = 20;
const PAGE_SIZE = 100;
const MAX_REPLIES_KEPT = 500;

interface ListOptions {
  /** The key that holds the list, if the reply is an object. */
  key?: string;
  /** Paging stops after the page that has such an item. */
  isLast?: (item: unknown) => boolean;
}

/** Calls the API below one repository's path, with paging and conditional requests. */
export class RepositoryClient {
  private readonly replies = new Map<string, ApiResponse>();

  constructor(
    readonly client: ForgeClient,
    readonly path: string,
  ) {}

  async get(target: string): Promise<unknown> {
    return (await this.getIfChanged(this.path + target)).data;
  }

  async send(method: ApiRequest["method"], target: string, body?: object): Promise<unknown> {
    return (await this.client.call(this.path + target, { method, body })).data;
  }

  /** Reads all pages of a list. */
  async list(target: string, { key, isLast }: ListOptions = {}): Promise<unknown[]> {
    const { pageSizeKey } = this.client;
    const first = `${this.path}${target}${target.includes("?") ? "&" : "?"}${pageSizeKey}=${PAGE_SIZE}`;
    const items = new Map<string, unknown>();
    let next: string | undefined = `${first}&page=1`;
    for (let page = 1; next !== undefined; page += 1) {
      // Fail rather than return part of the list, or a failed check on an unread page would pass for green.
      if (page > MAX_PAGES) throw new ServiceError(`there is too much to read at ${target}`, { isLasting: true });
      const reply = await this.getIfChanged(next);
      const found = (key ? valuesAt(reply.data, key) : [reply.data].flat()).filter(isRecord);
      // Never cache a full page: its ETag stays the same when a further page is added after it.
      if (found.length >= PAGE_SIZE) this.replies.delete(next);
      const before = items.size;
      for (const item of found) items.set(JSON.stringify(item), item);
      if (isLast && found.some(isLast)) break;
      // Gitea sends no `next` link for statuses or reviews, and some of its lists ignore the page number.
      if (reply.total === undefined) next = reply.next;
      else next = items.size > before && items.size < reply.total ? `${first}&page=${page + 1}` : undefined;
    }
    return [...items.values()];
  }

  /** Sends a conditional GET. A pull request takes several calls to read, and a 304 uses none of GitHub's quota. */
  private async getIfChanged(target: string): Promise<ApiResponse> {
    const known = this.replies.get(target);
    const given = await this.client.call(target, { etag: known?.etag });
    const reply = given.status === 304 && known ? known : given;
    this.replies.delete(target);
    if (reply.etag !== undefined) this.replies.set(target, reply);
    const [oldest = ""] = this.replies.keys();
    if (this.replies.size > MAX_REPLIES_KEPT) this.replies.delete(oldest);
    return reply;
  }
}

/** Resolves to `undefined` if the forge refuses the call with one of these statuses. */
export function unlessRefused<T>(call: Promise<T>, ...statuses: number[]): Promise<T | undefined> {
  return call.catch((error: unknown) => (isRefusal(error, ...statuses) ? undefined : Promise.reject(error)));
}

/** Encodes a name whose slashes are part of the path, such as a repository's or a branch's. */
export function encodePath(name: string): string {
  return name.split("/").map(encodeURIComponent).join("/");
}
