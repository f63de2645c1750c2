import type { ComponentType } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { signOut } from "../api.js";
import { hrefOf } from "../hrefs.js";
import { useMe } from "../me.js";
import { Observable, useObserved } from "../observable.js";
import { nextTheme, theme } from "../theme.js";
import { Icon } from "./icon.js";
import { toastOnError } from "./toast.js";

const SHORTCUTS = [
  ["j k", "Next and previous card or row"],
  ["1 … 9", "Pick that option of the card"],
  ["Enter", "Give the picked answer, or open the row"],
  ["n", "Write a note on the card"],
  ["Esc", "Leave the note"],
  ["/", "Go to an id"],
  ["g i", "Inbox"],
  ["g o", "Goals"],
  ["g t", "Tasks"],
  ["g e", "Events"],
  ["g r", "Rules"],
  ["g s", "Spend"],
  ["?", "This list"],
] as const;

const DIALOGS = {
  jump: { title: "Go to", Content: Jump },
  help: { title: "Keyboard", Content: Shortcuts },
  menu: { title: "Menu", Content: Tools },
};

/** The name of the dialog that is open. */
export const dialog = new Observable<keyof typeof DIALOGS | undefined>(undefined);

export function Dialogs() {
  const name = useObserved(dialog);
  return name ? <Dialog key={name} {...DIALOGS[name]} /> : null;
}

function Shortcuts() {
  return (
    <dl class="shortcuts">
      {SHORTCUTS.map(([keys, meaning]) => (
        <div>
          <dt>{meaning}</dt>
          <dd>{keys.split(" ").map((key) => (key === "…" ? key : <kbd>{key}</kbd>))}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Tools() {
  const { name, role } = useMe();
  return (
    <div class="tools">
      {name && (
        <p class="signed-in">
          Signed in as <b>{name}</b>
          {name !== role && ` (${role})`}
        </p>
      )}
      <button onClick={() => dialog.set("jump")}>
        <Icon name="search" />
        Go to an id<kbd aria-hidden="true">/</kbd>
      </button>
      <button class="off-phone" onClick={() => dialog.set("help")}>
        <Icon name="keys" />
        Keyboard<kbd aria-hidden="true">?</kbd>
      </button>
      <button onClick={nextTheme}>
        <Icon name="theme" />
        Theme: {useObserved(theme)}
      </button>
      <button onClick={() => toastOnError(signOut())}>
        <Icon name="leave" />
        Sign out
      </button>
    </div>
  );
}

function Dialog({ title, Content }: { title: string; Content: ComponentType }) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => element.current?.showModal(), []);
  const close = () => element.current?.close();
  return (
    <dialog
      ref={element}
      aria-label={title}
      onClose={() => dialog.set(undefined)}
      onClick={({ target }) => target === element.current && close()}
    >
      <div>
        <header>
          <h2>{title}</h2>
          <button class="button quiet" aria-label="Close" onClick={close}>
            <Icon name="close" />
          </button>
        </header>
        <Content />
      </div>
    </dialog>
  );
}

function Jump() {
  const field = useRef<HTMLInputElement>(null);
  const go = (event: Event) => {
    event.preventDefault();
    const typed = field.current?.value.trim().toLowerCase() ?? "";
    location.hash = hrefOf(/^\d/.test(typed) ? `t${typed}` : typed);
    dialog.set(undefined);
  };
  return (
    <form class="jump" onSubmit={go}>
      <label class="field">
        A task (t7), card (c7), event (e7) or round (r7)
        <input
          ref={field}
          autofocus
          required
          pattern="\s*[tcerTCER]?\d{1,15}\s*"
          autocomplete="off"
          autocapitalize="none"
        />
      </label>
      <button class="button primary">Go</button>
    </form>
  );
}
