/**
 * Runs in a page, and lists what a finger or an eye would trip over: a control smaller than `minPx`, a control that lies
 * behind the tab bar however far the page is scrolled or under another control, an amount that wraps, and a page wider than its window.
 */
export function findLayoutFaults(minPx) {
  const faults =
    document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["it scrolls sideways"] : [];
  const scope = document.querySelector("dialog[open]") ?? document;
  const tabBar = scope.querySelector(".navigation");
  const isAlongBottom = tabBar?.getBoundingClientRect().top > 0;
  const controls = [...scope.querySelectorAll("a[href], button, input, select, textarea, summary")].filter((control) =>
    control.checkVisibility({ visibilityProperty: true }),
  );
  if (controls.length === 0) faults.push("it has no controls");
  for (const control of controls) {
    const name = `${control.localName} "${(control.ariaLabel ?? control.textContent).slice(0, 40)}"`;
    // A tick box is pressed through its label.
    const target = control.matches("[type=checkbox], [type=radio]") ? control.closest("label") : control;
    // This scrolls no further than a browser does for a control that gets the focus.
    target.scrollIntoView({ block: "nearest" });
    const { left, top, width, height, bottom } = target.getBoundingClientRect();
    if (Math.min(width, height) < minPx - 0.1) faults.push(`${name} is ${Math.round(width)} by ${Math.round(height)}`);
    if (isAlongBottom && !tabBar.contains(control) && bottom > tabBar.getBoundingClientRect().top + 0.5)
      faults.push(`${name} is behind the tab bar`);
    const hit = document.elementFromPoint(left + width / 2, top + height / 2)?.closest("a, button");
    if (hit && hit !== control && !hit.contains(control)) faults.push(`${name} is under "${hit.textContent}"`);
  }
  for (const amount of scope.querySelectorAll(".totals b, .budget b, td")) {
    const range = document.createRange();
    range.selectNodeContents(amount);
    if (new Set([...range.getClientRects()].map((line) => line.top)).size > 1)
      faults.push(`${amount.textContent} wraps`);
  }
  scrollTo(0, 0);
  return [...new Set(faults)];
}
