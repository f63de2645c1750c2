const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";

const PATHS = {
  inbox:
    "M1.75 9l2-5.5a1 1 0 0 1 1-.75h6.5a1 1 0 0 1 1 .75l2 5.5v3.25a1 1 0 0 1-1 1H2.75a1 1 0 0 1-1-1zM1.75 9h3.5l1 1.75h3.5l1-1.75h3.5",
  goals: "M3.25 14.25V2.25M3.25 2.75h9.5l-2.25 3.25l2.25 3.25h-9.5",
  tasks: "M2 4l1.25 1.25L5.5 2.75M2 11l1.25 1.25L5.5 9.75M8.5 4.25H14M8.5 11.25H14",
  events: "M9 1.75L3 9h4.5L7 14.25L13 7H8.5z",
  rules: "M2 4.5h6M12 4.5h2M2 11.5h2M8 11.5h6M10 2.5a2 2 0 1 0 0 4a2 2 0 1 0 0-4M6 9.5a2 2 0 1 0 0 4a2 2 0 1 0 0-4",
  spend: "M3 13.5V9M8 13.5v-11M13 13.5V6",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 1 0 0-9.5M10.5 10.5l3.25 3.25",
  keys: "M2.75 3.75h10.5a1 1 0 0 1 1 1v6.5a1 1 0 0 1-1 1H2.75a1 1 0 0 1-1-1v-6.5a1 1 0 0 1 1-1M5 6.5h.01M8 6.5h.01M11 6.5h.01M5.5 9.75h5",
  theme: `${RING}M8 1.75v12.5M8 5.5l3-2.75M8 9l5-4.5M8 12.5l6-5.25`,
  leave: "M6 2.25H3.25a1 1 0 0 0-1 1v9.5a1 1 0 0 0 1 1H6M10.5 5l3 3l-3 3M13.5 8H6",
  more: "M2.5 4.5h11M2.5 8h11M2.5 11.5h11",
  close: "M4 4l8 8M12 4l-8 8",
  up: "M8 13V3M4 7l4-4l4 4",
  play: "M4.5 2.75v10.5L13 8z",
  pause: "M5.5 3v10M10.5 3v10",
  warning: "M8 2l6.5 11.25h-13zM8 6.5v3M8 11.5h.01",
  dot: "M8 7.25a.75.75 0 1 0 0 1.5a.75.75 0 1 0 0-1.5",
  queued: RING,
  running: "M8 1.75a6.25 6.25 0 1 1-6.25 6.25",
  awaiting: `${RING}M8 5v3.5M8 11h.01`,
  sleeping: `${RING}M8 4.75V8l2 1.5`,
  done: `${RING}M5.25 8.25l2 2l3.5-4`,
  nothing: `${RING}M5.5 8h5`,
  failed: `${RING}M6 6l4 4M10 6l-4 4`,
  declined: `${RING}M3.6 12.4l8.8-8.8`,
  stopped: `${RING}M6.25 6.25h3.5v3.5h-3.5z`,
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon is-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Logo() {
  return (
    <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="22" height="22" aria-hidden="true">
      <rect width="24" height="24" rx="6" fill="#4f56c9" />
      <path d="M17.5 12A5.5 5.5 0 1 1 12 6.5" fill="none" stroke="#fff" stroke-width="2.2" stroke-linecap="round" />
      <circle cx="16.2" cy="7.8" r="1.7" fill="#fff" />
    </svg>
  );
}

export function Brand() {
  return (
    <p class="brand">
      <Logo />
      autoloop
    </p>
  );
}
