import { valuesAt } from "../../core/rules/filter.js";
import { fieldReader } from "../../sources/fields.js";
import type { ForgeClient } from "../../sources/forges/client.js";
import { unexpectedReply } from "../common.js";

// GitHub's REST API has no merge queue, and shows a branch's protection only to an admin. Its GraphQL API has both.

const PULL_QUERY = `query Pull($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    viewerPermission
    pullRequest(number: $number) {
      id
      headRefOid
      reviewDecision
      isMergeQueueEnabled
      isInMergeQueue
      baseRef {
        refUpdateRule {
          requiredApprovingReviewCount
          requiredStatusCheckContexts
          requiresConversationResolution
          requiresSignatures
        }
      }
      latestOpinionatedReviews(first: 100, writersOnly: true) { nodes { state author { login } } }
      reviewThreads(last: 100) { nodes { isResolved } }
      timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
        nodes { ... on RemovedFromMergeQueueEvent { createdAt reason } }
      }
    }
  }
}`;

const ENQUEUE_MUTATION = `mutation Enqueue($id: ID!, $commit: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $commit }) { mergeQueueEntry { id } }
}`;

const DEQUEUE_MUTATION = `mutation Dequeue($id: ID!) {
  dequeuePullRequest(input: { id: $id }) { clientMutationId }
}`;

/** Returns the fields of `PULL_QUERY`'s pull request, with the repository's `viewerPermission` among them. */
export async function queryPull(client: ForgeClient, repo: string, number: number): Promise<unknown> {
  const [owner, name] = repo.split("/");
  const data = await client.graphql(PULL_QUERY, { owner, name, number });
  const [pull] = valuesAt(data, "repository.pullRequest");
  if (!pull) throw unexpectedReply("pull request");
  return { ...pull, viewerPermission: fieldReader(data).at("repository.viewerPermission") };
}

export async function enqueue(client: ForgeClient, pull: unknown, commit: string): Promise<void> {
  await client.graphql(ENQUEUE_MUTATION, { id: fieldReader(pull).at("id"), commit });
}

export async function dequeue(client: ForgeClient, pull: unknown): Promise<void> {
  await client.graphql(DEQUEUE_MUTATION, { id: fieldReader(pull).at("id") });
}
