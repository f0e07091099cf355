import { useId, useRef } from "hono/jsx/dom";
import { Icon } from "./icon.tsx";
import type { Parent, View } from "./view.ts";

/** A popover, which the browser closes on Escape or a click elsewhere. */
export function Menu({ label, children }: Parent & { label: string }): View {
  const id = useId();
  const popover = useRef<HTMLDivElement>(null);

  return (
    <div>
      <button type="button" class="square" aria-label={label} title={label} popovertarget={id}>
        <Icon name="more" />
      </button>
      <div
        ref={popover}
        id={id}
        class="menu"
        popover="auto"
        onClickCapture={() => popover.current?.hidePopover()}
      >
        {children}
      </div>
    </div>
  );
}
