import { useLayoutEffect } from "hono/jsx/dom";

const TYPING = "input:not([type=checkbox]), textarea, select, dialog";

/** Single keys, which rest while the user types or a dialog is open. */
export function useShortcuts(shortcuts: Readonly<Record<string, () => void>>): void {
  useLayoutEffect(() => {
    function handle(event: KeyboardEvent): void {
      const isTyping = event.target instanceof Element && event.target.closest(TYPING);
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      if (!Object.hasOwn(shortcuts, event.key)) return;

      event.preventDefault();
      shortcuts[event.key]?.();
    }

    addEventListener("keydown", handle);
    return () => removeEventListener("keydown", handle);
  }, [shortcuts]);
}
