import { useMemo, useState } from "preact/hooks";
import { isApprover } from "../../../core/people/person.js";
import type { TaskDetail } from "../../../views/details.js";
import { describeReadOnly } from "../../../wording/people.js";
import { useOverview } from "../../query.js";
import { Changes } from "./changes.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { ConversationFeed } from "./feed.js";

/** A task's conversation or its diff, above the box that writes to it. With `round`, the conversation opens there. */
export function TaskPanel({ task, round }: { task: TaskDetail; round?: string }) {
  const feed = useMemo(() => new ConversationFeed(task.id, round), [task.id, round]);
  const [showsChanges, showChanges] = useState(false);
  const me = useOverview()?.you;
  const isReadOnly = me && !isApprover(me, task.approvers);
  const shown = isReadOnly
    ? { ...task, takesNoMessage: describeReadOnly(me, "write to this task", task.approvers) }
    : task;
  const count = task.changes?.count;
  const onSent = () => {
    showChanges(false);
    if (!feed.isFollowing) feed.move("latest");
  };
  return (
    <section class="panel task-panel">
      <header>
        <button aria-pressed={!showsChanges} onClick={() => showChanges(false)}>
          Conversation
        </button>
        <button aria-pressed={showsChanges} onClick={() => showChanges(true)}>
          Changes {count && !task.running ? <small>{count}</small> : null}
        </button>
      </header>
      <Conversation task={task} feed={feed} isShown={!showsChanges} />
      {showsChanges && <Changes task={shown} />}
      <Composer task={shown} onSent={onSent} />
    </section>
  );
}
