// Everything that the tested Codex can send, and how autoloop treats it. A system test compares these tables with the
// schema that Codex generates, so a new version cannot add a name unnoticed.
import { words } from "../../text/phrases.js";

/** Codex's requests. An unlisted request is treated as `unexpected`, which fails the round. */
export const REQUESTS = {
  judged: ["item/commandExecution/requestApproval", "item/fileChange/requestApproval"],
  asked: ["item/tool/requestUserInput"],
  /** An elicitation goes to the gate if it is Codex's approval of an MCP tool. Any other is a server's question. */
  judgedOrAsked: ["mcpServer/elicitation/request"],
  unexpected: [
    // Asks to leave Codex's own sandbox, which is off.
    "item/permissions/requestApproval",
    // Sent only to a client that brings its own tools, tokens or attestation.
    ...words("item/tool/call account/chatgptAuthTokens/refresh attestation/generate"),
    // Part of Codex's older protocol, which `turn/start` does not use.
    ...words("applyPatchApproval execCommandApproval"),
  ],
} as const;

/** Codex's notifications. An unlisted one is ignored too, since Codex expects no answer. */
export const NOTIFICATIONS = {
  handled: [
    "turn/started",
    "turn/completed",
    "item/started",
    "item/completed",
    "thread/tokenUsage/updated",
    "model/rerouted",
    "account/rateLimits/updated",
    "error",
  ],
  /** Codex is asked not to send these. */
  ignored: [
    // Pieces of an item or a turn, which arrives whole at its end.
    ...words(`item/agentMessage/delta item/plan/delta item/commandExecution/outputDelta item/fileChange/outputDelta
      item/commandExecution/terminalInteraction item/fileChange/patchUpdated item/mcpToolCall/progress
      item/reasoning/summaryTextDelta item/reasoning/summaryPartAdded item/reasoning/textDelta turn/diff/updated
      turn/plan/updated`),
    // Warnings and temporary states. If one of them stops the work, the call or the turn fails with its own error.
    ...words(`warning configWarning deprecationNotice model/verification model/safetyBuffering/updated
      turn/moderationMetadata modelProvider/authRecoveryStarted modelProvider/authRecoveryCompleted
      mcpServer/startupStatus/updated serverRequest/resolved`),
    // What an editor needs to keep its lists up to date.
    ...words(`thread/started thread/status/changed thread/readState/changed thread/archived thread/deleted
      thread/unarchived thread/closed thread/reverted thread/compacted thread/name/updated thread/section/changed
      thread/attachment/updated thread/prediction/updated thread/queue/changed thread/project/updated
      thread/settings/updated thread/environment/connected thread/environment/disconnected skills/changed
      project/changed account/updated account/gatewayOAuth/changed remoteControl/status/changed`),
    // Notifications of features that are off: hooks, goals, apps, and approval by a model.
    ...words(`hook/started hook/completed thread/goal/updated thread/goal/cleared app/list/updated guardianWarning
      item/autoApprovalReview/started item/autoApprovalReview/completed autoApprovalReview/strictReviewRequired`),
    // Results of calls that autoloop never makes.
    ...words(`thread/sample/textDelta thread/search/partial command/exec/outputDelta process/outputDelta process/exited
      fs/changed fuzzyFileSearch/sessionUpdated fuzzyFileSearch/sessionCompleted account/login/completed
      mcpServer/oauthLogin/completed mcpServer/event/stream/notification externalAgentConfig/import/progress
      externalAgentConfig/import/completed windows/worldWritableWarning windowsSandbox/setupCompleted
      thread/realtime/started thread/realtime/itemAdded thread/realtime/item/started thread/realtime/item/completed
      thread/realtime/item/transcript/delta thread/realtime/transcript/delta thread/realtime/transcript/done
      thread/realtime/outputAudio/delta thread/realtime/sdp thread/realtime/error thread/realtime/closed`),
  ],
} as const;

export const ITEMS = {
  /** The reply, a question, or a message that is to reach the person. */
  message: ["agentMessage"],
  /** Calls that are judged, and that may still be running when the model ends its turn. */
  work: ["commandExecution", "fileChange", "mcpToolCall"],
  ignored: [
    // The model's own input, thoughts and reading, which change nothing. Steering reads a `userMessage`'s id.
    ...words("userMessage functionCallOutput plan reasoning webSearch imageView sleep contextCompaction"),
    // A subagent is followed through its own turns, items and requests.
    ...words("collabAgentToolCall subAgentActivity"),
    // Items of features that are off, or that autoloop never calls.
    ...words("hookPrompt dynamicToolCall imageGeneration enteredReviewMode exitedReviewMode"),
  ],
};

/** The values of `codexErrorInfo`, by the HTTP status that each one stands for. */
export const ERRORS = {
  400: words(`badRequest contextWindowExceeded sessionBudgetExceeded modelNotFound cyberPolicy bioPolicy
    misalignmentPolicyViolation inferenceHookDenied tooManyDenials threadRollbackFailed sandboxError
    activeTurnNotSteerable`),
  401: ["unauthorized"],
  429: words(`usageLimitExceeded rateLimitExceeded apiKeySpendLimitExceeded projectSpendLimitExceeded
    organizationSpendLimitExceeded`),
  500: ["internalServerError"],
  503: words("serverOverloaded flexUnavailable policyCapacityUnavailable"),
  /** These errors carry their own HTTP status. If it is missing, the provider did not answer. */
  connection: words(`httpConnectionFailed responseStreamConnectionFailed responseStreamDisconnected
    responseTooManyFailedAttempts`),
  /** For this value, as for an unlisted one, only the error's message tells the cause. */
  unsorted: ["other"],
};

/** The values of a Codex agent's `tools` key. */
export const TOOLS = ["shell", "web_search", "view_image", "subagents"] as const;
