import { useMemo, useState } from "preact/hooks";
import type { TaskDetail } from "../../../views/details.js";
import { Changes } from "./changes.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { ConversationFeed } from "./feed.js";

/** A task's conversation or its diff, above the box that writes to it. With `round`, the conversation opens there. */
export function TaskPanel({ task, round }: { task: TaskDetail; round?: string }) {
  const feed = useMemo(() => new ConversationFeed(task.id, round), [task.id, round]);
  const [showsChanges, showChanges] = useState(false);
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
      {showsChanges && <Changes task={task} />}
      <Composer task={task} onSent={onSent} />
    </section>
  );
}
