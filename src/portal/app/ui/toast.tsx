import { asError } from "../core/load.ts";
import { Store, useStore } from "../core/store.ts";
import { Icon } from "./icon.tsx";
import type { View } from "./view.ts";

const shown = new Store<{ text: string; isError: boolean } | undefined>(undefined);

export function toast(text: string, isError = false): void {
  const message = { text, isError };
  shown.set(message);
  setTimeout(() => shown.value === message && shown.set(undefined), isError ? 12_000 : 4000);
}

/** For work that has no form in which to show its failure. */
export function announce(work: Promise<unknown>, success: string): void {
  work.then(
    () => toast(success),
    (error) => toast(asError(error).message, true),
  );
}

export function Toasts(): View {
  const message = useStore(shown);
  return (
    <div class="toasts" role="status">
      {message && (
        <p class="toast">
          <Icon name={message.isError ? "alert" : "check"} />
          {message.text}
        </p>
      )}
    </div>
  );
}
