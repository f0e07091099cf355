import type { View } from "./view.ts";

const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

/** Strokes on a grid of 24. */
const SHAPES = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  upload: "M12 15V4M7 9l5-5 5 5M4 15v5h16v-5",
  download: "M12 4v11M7 10l5 5 5-5M4 15v5h16v-5",
  bundle: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  node: "M4 4h16v7H4zM4 13h16v7H4zM8 7.5h.01M8 16.5h.01",
  outside: `${RING}M3 12h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18`,
  target: `${RING}M9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0`,
  chart: "M4 6h16M4 12h10M4 18h5",
  book: "M5 19V5a2 2 0 0 1 2-2h12v14H7a2 2 0 0 0 0 4h12M9 7h6",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5",
  key: "M4 16a4 4 0 1 0 8 0a4 4 0 1 0-8 0M11 13l9-9M16 8l3 3",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  check: "M5 12.5l4.5 4.5L19 7",
  cross: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  minus: "M6 12h12",
  question: "M8.5 9a3.5 3.5 0 1 1 5.2 3c-1.1.7-1.7 1.3-1.7 2.5M12 19h.01",
  alert: "M12 4l9.5 16h-19zM12 10v4M12 17h.01",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  clock: `${RING}M12 7v5l3 2`,
  again: "M20 12a8 8 0 1 1-2.5-5.8L20 9M20 4v5h-5",
  note: "M4 5h16v11H10l-6 4z",
  user: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c1-8 15-8 16 0",
  theme: `${RING}M12 3v18M12 8h7M12 12h9M12 16h7`,
  leave: "M10 4H4v16h6M9 12h12M17 8l4 4-4 4",
  more: "M5 12h.01M12 12h.01M19 12h.01",
  menu: "M4 6h16M4 12h16M4 18h16",
} as const;

export type IconName = keyof typeof SHAPES;

export function Icon({ name }: { name: IconName }): View {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={SHAPES[name]} />
    </svg>
  );
}

interface IconButtonProps {
  readonly icon: IconName;
  readonly label: string;
  onClick(): void;
}

export function IconButton({ icon, label, onClick }: IconButtonProps): View {
  return (
    <button type="button" class="quiet square" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
