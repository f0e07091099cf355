import { useState } from "hono/jsx/dom";
import { printableLines } from "../../../report/printable.ts";
import { asError } from "../core/load.ts";
import { IconButton } from "./icon.tsx";
import { toast } from "./toast.tsx";
import type { View } from "./view.ts";

/** Takes text that is still on its way, since Safari lets a copy start only within the click. */
export async function copyText(text: string | Promise<string>): Promise<void> {
  if (!isSecureContext) return copyByCommand(await text);

  const blob = Promise.resolve(text).then((arrived) => new Blob([arrived], { type: "text/plain" }));
  await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
}

/** Over plain HTTP there is no clipboard interface. */
function copyByCommand(text: string): void {
  let isCopied = false;
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    isCopied = true;
  };
  document.addEventListener("copy", fill);
  document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!isCopied) throw new Error("The browser refused to copy. Select the text and copy it.");
}

/** What is copied is what is shown: control characters cannot ride along into a terminal. */
export function CodeBlock({ code, what = "command" }: { code: string; what?: string }): View {
  const [isCopied, setCopied] = useState(false);
  const text = printableLines(code).join("\n");

  async function copy(): Promise<void> {
    try {
      await copyText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 2000);
    } catch (error) {
      toast(asError(error).message, true);
    }
  }

  const label = isCopied ? "Copied" : `Copy ${what}`;
  return (
    <div class="code-block">
      <pre>{text}</pre>
      <IconButton icon={isCopied ? "check" : "copy"} label={label} onClick={copy} />
    </div>
  );
}
