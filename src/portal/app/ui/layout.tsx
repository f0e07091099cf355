import type { Child } from "hono/jsx";
import { useLayoutEffect } from "hono/jsx/dom";
import type { Parent, View } from "./view.ts";

interface HeaderProps extends Parent {
  readonly title: string;
  /** The list that this page belongs to. */
  readonly parent?: { readonly href: string; readonly label: string; readonly here: string };
  readonly actions?: Child;
}

export function useTitle(title: string): void {
  useLayoutEffect(() => {
    document.title = `${title} · deadhop`;
  }, [title]);
}

export function PageHeader({ title, parent, actions, children }: HeaderProps): View {
  useTitle(title);
  return (
    <header class="page-header">
      <div class="grow">
        {parent && (
          <p class="crumbs">
            <a href={parent.href}>{parent.label}</a> / {parent.here}
          </p>
        )}
        <h1>{title}</h1>
        {children && <div class="meta">{children}</div>}
      </div>
      {actions && <div class="actions">{actions}</div>}
    </header>
  );
}

type CardProps = Parent & { title: string; action?: Child };

export function Card({ title, action, children }: CardProps): View {
  return (
    <section class="card">
      <div class="card-head">
        <h2>{title}</h2>
        {action}
      </div>
      <div class="card-body">{children}</div>
    </section>
  );
}

interface Tab {
  readonly label: string;
  readonly href: string;
  readonly isCurrent: boolean;
}

export function Tabs({ label, tabs }: { label: string; tabs: readonly Tab[] }): View {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a class="tab" href={tab.href} aria-current={tab.isCurrent ? "page" : undefined}>
          {tab.label}
        </a>
      ))}
    </nav>
  );
}

/** Rows without a value are left out. */
export function Facts({ rows }: { rows: readonly (readonly [string, Child])[] }): View {
  return (
    <dl class="facts">
      {rows
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** Scrolls sideways in a narrow window, by keyboard too. */
export function Scroller({ label, children }: Parent & { label: string }): View {
  return (
    <section class="scroller" aria-label={label} tabindex={0}>
      {children}
    </section>
  );
}

export interface TableProps {
  readonly label: string;
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Child[])[];
}

export function Table({ label, columns, rows }: TableProps): View {
  return (
    <Scroller label={label}>
      <table class="table">
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col">{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

export function TableCard({ folds, ...table }: TableProps & { folds?: boolean }): View {
  return (
    <div class={folds ? "card folding" : "card"}>
      <Table {...table} />
    </div>
  );
}

export function Disclosure({ summary, children }: Parent & { summary: Child }): View {
  return (
    <details class="disclosure">
      <summary>{summary}</summary>
      <div class="stack">{children}</div>
    </details>
  );
}
