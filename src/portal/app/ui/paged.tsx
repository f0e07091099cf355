import type { Child } from "hono/jsx";
import { useEffect, useState } from "hono/jsx/dom";
import type { Page } from "../../../service/views.ts";
import { useLoad } from "../core/load.ts";
import { hereWith, navigate, type Query, useParameter, withQuery } from "../core/router.ts";
import { Table, type TableProps } from "./layout.tsx";
import { Await } from "./states.tsx";
import type { View } from "./view.ts";

/** The API pages forwards only, so the way back is remembered here. */
const cursorBefore = new Map<string, string | undefined>();

interface PagedProps<Item> {
  readonly path: string;
  readonly query?: Query;
  /** The parameter of the page's address that holds the cursor. */
  readonly parameter?: string;
  readonly empty: Child;
  show(items: readonly Item[], total?: number): Child;
}

export function Paged<Item>(props: PagedProps<Item>): View {
  const { path, query, parameter = "cursor", empty, show } = props;
  const cursor = useParameter(parameter);
  const loaded = useLoad<Page<Item>>(withQuery(path, { ...query, cursor }));

  const next = loaded.data?.next;
  if (next) cursorBefore.set(next, cursor);

  // The last rows of the last page have been resolved or deleted.
  const isPastEnd = cursor !== undefined && loaded.data?.items.length === 0;
  useEffect(() => {
    if (isPastEnd) navigate(hereWith({ [parameter]: cursorBefore.get(cursor) }), { replace: true });
  }, [isPastEnd, cursor]);

  const link = (label: string, to: string | undefined): View => (
    <a class="button" href={hereWith({ [parameter]: to })}>
      {label}
    </a>
  );

  return (
    <div class="stack">
      <Await
        loaded={isPastEnd ? {} : loaded}
        show={({ items, total }) => (items.length > 0 ? show(items, total) : empty)}
      />
      {(cursor || next) && (
        <div class="actions end">
          {cursor &&
            link(cursorBefore.has(cursor) ? "Previous" : "First page", cursorBefore.get(cursor))}
          {next && link("Next", next)}
        </div>
      )}
    </div>
  );
}

interface CappedProps<Item> {
  readonly items: readonly Item[];
  readonly most: number;
  show(items: readonly Item[]): Child;
}

/** A list that is already loaded, and may be too long to draw at once. */
export function Capped<Item>({ items, most, show }: CappedProps<Item>): View {
  const [limit, setLimit] = useState(most);
  const hidden = items.length - limit;
  const step = Math.min(hidden, 200);

  return (
    <div class="stack tight">
      {show(items.slice(0, limit))}
      {hidden > 0 && (
        <button type="button" class="link" onClick={() => setLimit(limit + step)}>
          Show {step} more{hidden > step && ` of ${hidden}`}
        </button>
      )}
    </div>
  );
}

interface ListProps<Item> extends Omit<CappedProps<Item>, "show"> {
  readonly class?: string;
  readonly label?: string;
  /** Gives an `li`. */
  row(item: Item): View;
}

export function List<Item>({ class: look = "rows", label, row, ...capped }: ListProps<Item>): View {
  const list = (shown: readonly Item[]): View => (
    <ul class={look} aria-label={label}>
      {shown.map((item) => row(item))}
    </ul>
  );
  return <Capped {...capped} show={list} />;
}

export function CappedTable({ most, rows, ...table }: TableProps & { most: number }): View {
  return <Capped items={rows} most={most} show={(shown) => <Table {...table} rows={shown} />} />;
}
