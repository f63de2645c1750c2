// Draws pages in Node. No file that this one imports may use a browser's globals while it loads or renders.
import type { ComponentChildren } from "preact";
import { renderToString } from "preact-render-to-string";
import type { InlineAssets, PageRenderer, RefusedAnswer } from "../../http/pages.js";
import type { FullCard } from "../../views/inbox.js";
import { CARD_CHANGED, noteAloneLabel } from "../../wording/card-details.js";
import { revealAllText } from "../hidden-text.js";
import { Logo } from "../parts/icon.js";
import { SignInSheet, Standalone } from "../parts/standalone.js";
import { Card } from "../parts/card.js";
import { Choices, isOpenQuestion, listChoices, StopConfirmation, takesNote } from "../parts/choices.js";
import { ErrorMessage } from "../parts/text.js";

revealAllText();

const FAVICON = `data:image/svg+xml,${encodeURIComponent(renderToString(<Logo />))}`;

export const renderer: PageRenderer = {
  app: () =>
    renderDocument(
      "autoloop",
      [
        // A proxy that asks for a login of its own would refuse a request for the manifest that has no credentials.
        <link rel="manifest" href="manifest.json" crossorigin="use-credentials" />,
        <link rel="apple-touch-icon" href="icon-192.png" />,
        <meta name="theme-color" media="(prefers-color-scheme: light)" content="#fafafb" />,
        <meta name="theme-color" media="(prefers-color-scheme: dark)" content="#111215" />,
        <link rel="stylesheet" href="app.css" />,
        <script type="module" src="app.js" />,
      ],
      <noscript>The inbox needs JavaScript. A card's link works without it.</noscript>,
    ),
  signIn: (assets) =>
    renderStandalone(
      "Sign in",
      assets,
      <SignInSheet title="Sign in" takesLink>
        <p id="fault" class="fault" role="alert" />
        <p>Run this where autoloop is serving, and open the link that it prints.</p>
        <noscript>Signing in needs JavaScript.</noscript>
      </SignInSheet>,
    ),
  // The title holds only the card's id, because chat apps show it in a link's preview.
  card: (assets, card, refused) =>
    renderStandalone(`Card ${card.id}`, assets, <LinkCard card={card} refused={refused} />),
  deadLink: (assets, title) =>
    renderStandalone(
      title,
      assets,
      <SignInSheet title={title}>
        <p>If the card is still open, its owner can answer it in the inbox.</p>
      </SignInSheet>,
    ),
};

/** Draws a page with its style and script inside it, because a visitor with no login can fetch no other file. */
function renderStandalone(title: string, { style, script }: InlineAssets, content: ComponentChildren): string {
  const head = [
    <style dangerouslySetInnerHTML={{ __html: style }} />,
    script && <script type="module" dangerouslySetInnerHTML={{ __html: script }} />,
  ];
  return renderDocument(`${title} · autoloop`, head, <Standalone>{content}</Standalone>);
}

function renderDocument(title: string, head: ComponentChildren, body: ComponentChildren): string {
  const html = renderToString(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <title>{title}</title>
        <meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover" />
        <meta name="color-scheme" content="light dark" />
        <link rel="icon" href={FAVICON} />
        {head}
      </head>
      <body>{body}</body>
    </html>,
  );
  return `<!doctype html>\n${html}\n`;
}

/** A card on its link's page, where the answer is a plain form that works without JavaScript. */
function LinkCard({ card, refused }: { card: FullCard; refused?: RefusedAnswer }) {
  const { kind, plan, version } = card;
  const status = <p class="closing sending" role="status" hidden />;
  return (
    <Card card={card} lateError={refused && "This card was already closed, so your answer was not taken."}>
      <form class="answer" method="post">
        <input type="hidden" name="version" value={version} />
        <input type="hidden" name="key" value={crypto.randomUUID()} />
        {takesNote(card) && (
          <label class="field">
            {isOpenQuestion(card) ? "Your answer" : "Note (optional)"}
            {/* In a one-line field, Enter would press the first button. */}
            <textarea name="text" rows={2}>
              {refused?.text}
            </textarea>
          </label>
        )}
        <Choices card={card} overlay={status}>
          {listChoices(card).map(({ label, className, position, needsConfirmation }) =>
            needsConfirmation ? (
              // link.css shows the confirmation while this element is open.
              <details>
                <summary class="button">{label}</summary>
              </details>
            ) : (
              <button class={className} name="option" value={position}>
                {label}
              </button>
            ),
          )}
          {kind === "question" && !isOpenQuestion(card) && (
            <button class="button quiet">{noteAloneLabel(plan !== undefined)}</button>
          )}
        </Choices>
        {card.stopping && <StopConfirmation card={card} />}
        <ErrorMessage text={refused && (refused.version === version ? refused.error : CARD_CHANGED)} />
      </form>
    </Card>
  );
}
