import { useState } from "preact/hooks";
import { messageOf } from "../../text/errors.js";
import type { TakeView, TaskView } from "../../views/items.js";
import { post } from "../api.js";
import { IfRole } from "../me.js";
import { Confirm } from "./write-button.js";

/** Offers to merge a task's branch into the user's checkout. A refusal stays on the page, since it names files. */
export function TakeWork({ id, branch, state, takenInto }: TaskView) {
  const [refusal, setRefusal] = useState<string>();
  const [unsaved, setUnsaved] = useState<string>();
  if (!branch || state === "queued" || state === "running") return null;
  if (takenInto) {
    const left = unsaved ? ` Work that is not on its branch stays in ${unsaved}.` : "";
    return <p class="aside">{`Taken into ${takenInto}.${left}`}</p>;
  }
  const take = () =>
    post<TakeView>(`tasks/${id}/take`).then(
      (taken) => setUnsaved(taken.unsaved),
      (error: unknown) => setRefusal(messageOf(error)),
    );
  return (
    <IfRole role="owner">
      <div class="take">
        <Confirm label="Take" confirmation={`Merge ${id}`} act={take}>
          {`This merges ${branch} into the branch that you have checked out. A conflict changes nothing.`}
        </Confirm>
        {refusal && (
          <p class="prose fault" role="alert">
            {refusal}
          </p>
        )}
      </div>
    </IfRole>
  );
}
