import { valuesAt } from "../../core/rules/filter.js";
import { fieldReader } from "../../sources/fields.js";
import { gitHubMemberLookup } from "../../sources/github/members.js";
import { MEMBER_ASSOCIATIONS } from "../../sources/github/payload.js";
import type { RepositoryClient } from "../repository-client.js";

/**
 * Tells who may write to a repository. GitHub says so only to a token that may push, and a fork's token often may not.
 * For such a token, the marks on the comments that were given to `noteAuthors` decide.
 */
export function createMemberCheck(api: RepositoryClient, repo: string) {
  const lookUpStanding = gitHubMemberLookup(api.client);
  const data = { repository: { full_name: repo } };
  const marked = new Set<string>();
  return {
    isMember: async (actor: string): Promise<boolean> => {
      try {
        return (await lookUpStanding({ type: "pull_request_review", actor, data })) === "member";
      } catch (error) {
        if (!valuesAt(await api.get(""), "permissions.push").includes(false)) throw error;
        return marked.has(actor);
      }
    },
    noteAuthors: (comments: unknown[]): void => {
      for (const { at } of comments.map(fieldReader)) {
        const login = at("user.login") ?? "";
        if (MEMBER_ASSOCIATIONS.has(at("author_association"))) marked.add(login);
        else marked.delete(login);
      }
    },
  };
}
