import { printable } from "../report/printable.ts";

export interface Progress {
  /** Replaces the status line. The text is only worked out when it is shown. */
  show(describe: () => string): void;
  /** A line that stays, on a terminal or not. */
  note(message: string): void;
  clear(): void;
}

interface Screen {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

const QUIET_MS = 400;
const INTERVAL_MS = 100;
const ERASE_LINE = "\r\u001b[K";

/** One status line, on a terminal only, and only once the work has taken a while. */
export function createProgress(screen: Screen = process.stderr): Progress {
  let due = Date.now() + QUIET_MS;
  let visible = false;

  function clear(): void {
    if (visible) screen.write(ERASE_LINE);
    visible = false;
  }

  return {
    clear,
    show(describe) {
      if (!screen.isTTY || Date.now() < due) return;

      screen.write(ERASE_LINE + printable(describe()).slice(0, (screen.columns || 80) - 1));
      due = Date.now() + INTERVAL_MS;
      visible = true;
    },
    note(message) {
      clear();
      screen.write(`deadhop: ${printable(message)}\n`);
    },
  };
}
