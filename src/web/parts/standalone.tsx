import { createContext, type RenderableProps } from "preact";
import { useContext } from "preact/hooks";
import { hrefOf } from "../hrefs.js";
import { Brand } from "./icon.js";
import { Command } from "./text.js";

/** True on a page for a visitor with no login. Such a page links to no page of the inbox, and may run no script. */
export const IsStandalone = createContext(false);

/** The frame of a page for a visitor with no login. */
export function Standalone({ children }: RenderableProps<object>) {
  return (
    <main class="standalone">
      <Brand />
      <IsStandalone.Provider value>{children}</IsStandalone.Provider>
    </main>
  );
}

/** A message that ends with the command for signing in. With `takesLink`, a field for that command's link follows. */
export function SignInSheet({ title, takesLink, children }: RenderableProps<{ title: string; takesLink?: boolean }>) {
  return (
    <div class="sheet panel">
      <h1>{title}</h1>
      {children}
      <Command lines={["autoloop open"]} />
      {takesLink && (
        <label class="paste-link">
          Or paste the link here
          <input name="link" type="url" autocomplete="off" />
        </label>
      )}
      <p class="aside">If somebody else runs this autoloop, ask them for a new link.</p>
    </div>
  );
}

/** Shows the id of a card, task or event. In the inbox, the id links to that item's page. */
export function IdLink({ id }: { id: string }) {
  return useContext(IsStandalone) ? <span>{id}</span> : <a href={hrefOf(id)}>{id}</a>;
}
