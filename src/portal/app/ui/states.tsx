import type { Child } from "hono/jsx";
import { ApiError, refresh, send } from "../core/api.ts";
import { type Loaded, useLoad } from "../core/load.ts";
import type { Tone } from "./badges.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { PageHeader } from "./layout.tsx";
import type { Parent, View } from "./view.ts";

type CalloutProps = Parent & { tone: Tone; icon: IconName; title?: string };

export function Callout({ tone, icon, title, children }: CalloutProps): View {
  return (
    <div class={`callout ${tone}`}>
      <Icon name={icon} />
      <div class="grow stack tight">
        {title && <p class="strong">{title}</p>}
        {children}
      </div>
    </div>
  );
}

export function Failure({ error }: { error: Error }): View {
  return (
    <div role="alert">
      <Callout tone="bad" icon="alert">
        <p>{error.message}</p>
      </Callout>
    </div>
  );
}

export function Empty({ icon, title, children }: Parent & { icon: IconName; title: string }): View {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

function Loading(): View {
  return (
    <div class="skeleton" role="status" aria-label="Loading">
      <div />
      <div />
      <div />
    </div>
  );
}

function LoadFailure({ error }: { error: Error }): View {
  const isMissing = error instanceof ApiError && error.status === 404;
  return (
    <div role="alert">
      <Empty icon="alert" title={isMissing ? "Not found" : "This could not be loaded"}>
        <p>{error.message}</p>
        {!isMissing && (
          <button type="button" onClick={refresh}>
            Try again
          </button>
        )}
      </Empty>
    </div>
  );
}

interface AwaitProps<Data> {
  readonly loaded: Loaded<Data>;
  show(data: Data): Child;
}

/** The data once it is there, and until then why it is not. */
export function Await<Data>({ loaded, show }: AwaitProps<Data>): View {
  if (loaded.error) return <LoadFailure error={loaded.error} />;
  if (loaded.data === undefined) return <Loading />;
  return <div class="stack">{show(loaded.data)}</div>;
}

/** For a page whose heading comes with its data. */
export function AwaitPage<Data>(props: AwaitProps<Data>): View {
  return (
    <div class="stack">
      {props.loaded.error && <PageHeader title="This page cannot be shown" />}
      <Await {...props} />
    </div>
  );
}

type PostedProps<Data> = Pick<AwaitProps<Data>, "show"> & { path: string; body: object };

/** The answer to what the user typed, so a refusal is shown as a slip and not as a failed load. */
export function Posted<Data>({ path, body, show }: PostedProps<Data>): View {
  const loaded = useLoad(JSON.stringify(body), () => send<Data>("POST", path, body));
  return (
    <div>
      {loaded.error ? <Failure error={loaded.error} /> : <Await loaded={loaded} show={show} />}
    </div>
  );
}
