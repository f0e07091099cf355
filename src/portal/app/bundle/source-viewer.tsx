import { useEffect, useRef, useState } from "hono/jsx/dom";
import { printable, printableLines } from "../../../report/printable.ts";
import type { SourceLines } from "../../../service/views.ts";
import { get } from "../core/api.ts";
import { useAction, useLoad } from "../core/load.ts";
import { hereWith, navigate, useParameter, withQuery } from "../core/router.ts";
import { Dialog } from "../ui/dialog.tsx";
import { submittedValues } from "../ui/form.tsx";
import { Await, Failure } from "../ui/states.tsx";
import type { View } from "../ui/view.ts";

/** Lines are fetched this many at a time, so a file's length does not matter. */
const STRETCH = 300;

function linesPath(bundle: string, path: string, from: number, count: number): string {
  return withQuery(`/v1/bundles/${encodeURIComponent(bundle)}/lines`, { path, from, count });
}

function close(): void {
  const { searchParams: shown } = new URL(location.href);
  navigate(hereWith({ in: null, file: null, line: null }), { replace: true });

  // The page is drawn again, which can replace the link that the browser gave the focus back to.
  const opensIt = ({ search }: HTMLAnchorElement): boolean =>
    new URLSearchParams(search).get("file") === shown.get("file");
  const isExact = ({ search }: HTMLAnchorElement): boolean =>
    new URLSearchParams(search).get("line") === shown.get("line");
  requestAnimationFrame(() => {
    if (document.activeElement instanceof HTMLAnchorElement) return;
    const links = [...document.querySelectorAll("a")].filter(opensIt);
    (links.find(isExact) ?? links[0])?.focus();
  });
}

function goToLine(event: Event): void {
  navigate(hereWith({ line: submittedValues(event).line }), { replace: true });
}

/** Shows the file that the address names, over whatever page is open. */
export function SourceViewer(): View {
  const bundle = useParameter("in");
  const path = useParameter("file");
  const line = Math.max(0, Math.floor(Number(useParameter("line"))) || 0);

  return (
    <div>
      {bundle && path && (
        <Dialog title={printable(path)} kind="drawer" onClose={close}>
          <Source bundle={bundle} path={path} line={line} />
        </Dialog>
      )}
    </div>
  );
}

function Source({ bundle, path, line }: { bundle: string; path: string; line: number }): View {
  const loaded = useLoad<SourceLines>(
    linesPath(bundle, path, Math.max(1, line - STRETCH / 2), STRETCH),
  );
  const total = loaded.data?.totalLines;

  return (
    <div class="source">
      <form class="source-bar" onSubmit={goToLine}>
        <span class="grow muted">
          {total !== undefined && `${total.toLocaleString("en")} lines, with secrets redacted.`}
          {total !== undefined && line > total && ` There is no line ${line}.`}
        </span>
        <input
          name="line"
          type="number"
          min={1}
          max={total}
          required
          aria-label="Line"
          placeholder="Line"
        />
        <button type="submit">Go</button>
      </form>
      <Await
        loaded={loaded}
        show={(first) => (
          <Lines key={`${line} ${path}`} bundle={bundle} first={first} line={line} />
        )}
      />
    </div>
  );
}

type LinesProps = { bundle: string; first: SourceLines; line: number };

function Lines({ bundle, first, line }: LinesProps): View {
  const [{ from, lines }, setShown] = useState<Pick<SourceLines, "from" | "lines">>(first);
  const { error, run } = useAction();
  const frame = useRef<HTMLElement>(null);
  const [anchor, setAnchor] = useState(line);
  const after = from + lines.length;

  useEffect(() => {
    frame.current?.querySelector(`[data-line="${anchor}"]`)?.scrollIntoView({ block: "center" });
  }, [anchor]);

  async function showEarlier(): Promise<void> {
    const start = Math.max(1, from - STRETCH);
    const earlier = await get<SourceLines>(linesPath(bundle, first.path, start, from - start));
    setShown({ from: start, lines: [...earlier.lines, ...lines] });
    setAnchor(from);
  }

  async function showLater(): Promise<void> {
    const later = await get<SourceLines>(linesPath(bundle, first.path, after, STRETCH));
    setShown({ from, lines: [...lines, ...later.lines] });
  }

  return (
    <section ref={frame} class="source-lines" aria-label="Lines of the file" tabindex={0}>
      {from > 1 && lines.length > 0 && (
        <button key="earlier" type="button" onClick={() => run(showEarlier)}>
          Show earlier lines
        </button>
      )}
      <div key="lines">
        {lines.map((text, index) => (
          <div
            key={from + index}
            class="line"
            data-line={from + index}
            aria-current={from + index === line ? "location" : undefined}
          >
            {printableLines(text).join(" ")}
          </div>
        ))}
      </div>
      {error && <Failure error={error} />}
      {after <= first.totalLines && (
        <button key="later" type="button" onClick={() => run(showLater)}>
          Show later lines
        </button>
      )}
    </section>
  );
}
