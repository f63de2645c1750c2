// Every message that Claude Code prints in its stream-json mode, and what autoloop does with it. The names are from
// the type declarations of the Agent SDK of the tested release. `tools.ts` and `failures.ts` list the rest.
import { words } from "../../text/phrases.js";

/** Claude's messages by name. A `system` message is named by its subtype, and any other by its type. */
export const MESSAGES = {
  handled: words(`assistant user result rate_limit_event control_request control_response init api_retry
    background_tasks_changed permission_denied command_lifecycle`),

  /** Ignored: these repeat a call, its result or its progress, and the gate has already seen the call. */
  echoes: words(`stream_event tool_progress tool_use_summary local_command_output elicitation_complete
    task_started task_updated task_progress task_notification`),

  /** Ignored: these report a turn's progress, and the `result` message has the outcome. */
  statuses: words(`status session_state_changed thinking_tokens compact_boundary memory_recall auth_status keep_alive
    model_refusal_fallback model_refusal_no_fallback hook_started hook_progress hook_response commands_changed
    control_request_progress control_cancel_request`),

  /** Ignored: these are meant for a screen. */
  displays: words("notification informational prompt_suggestion ui_invalidate"),

  /** Ignored: these belong to features that a round does not use (plugins, `/goal`, `/clear`, remote sessions). */
  unused: words(`plugin_install active_goal conversation_reset files_persisted mirror_error session_writes_lost
    worker_shutting_down`),
};

/**
 * The control requests that a round answers. Claude sends `mcp_message` and `request_user_dialog` only to a host that
 * has asked for them, and the SDK's other requests go from the host to Claude. Any request but these fails the round.
 */
export const REQUESTS = ["hook_callback", "can_use_tool", "elicitation"] as const;
