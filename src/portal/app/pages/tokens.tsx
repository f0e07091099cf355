import { useState } from "hono/jsx/dom";
import type { TokenView } from "../../../service/views.ts";
import { change, refresh, send } from "../core/api.ts";
import { session } from "../core/session.ts";
import { signIn } from "../shell/sign-in.tsx";
import { Badge } from "../ui/badges.tsx";
import { CodeBlock } from "../ui/copy.tsx";
import { Dialog, FormDialog, Opener } from "../ui/dialog.tsx";
import { Field, Form, type Option, Select, type Values } from "../ui/form.tsx";
import { PageHeader, TableCard } from "../ui/layout.tsx";
import { Paged } from "../ui/paged.tsx";
import { Callout, Empty } from "../ui/states.tsx";
import { Time } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";

const ADMIN: Option = ["admin", "admin: also tokens, originals and deletion"];
const SCOPE_OPTIONS: readonly Option[] = [
  ["upload", "upload: sends bundles and sees its own reports"],
  ["triage", "triage: also all reports, issues and notes"],
  ADMIN,
];

function row(token: TokenView) {
  return [
    <strong>{token.name}</strong>,
    <Badge tone={token.scope === "admin" ? "accent" : "plain"}>{token.scope}</Badge>,
    [token.customer, token.cluster].filter(Boolean).join(" / "),
    <Time at={token.createdAt} />,
    token.lastUsedAt ? <Time at={token.lastUsedAt} /> : <span class="muted">Never</span>,
    token.revokedAt ? (
      <Badge>Revoked</Badge>
    ) : (
      <Opener class="small destructive" dialog={() => <RevokeDialog token={token} />}>
        Revoke<span class="unseen"> {token.name}</span>
      </Opener>
    ),
  ];
}

export function TokensPage(): View {
  const create = (
    <Opener class="primary" dialog={() => <CreateDialog />}>
      New token
    </Opener>
  );
  const empty = (
    <Empty icon="key" title="No tokens yet">
      <p>
        {session.value?.open
          ? "Until it has one, this server answers only its own machine."
          : "You are signed in with the token from the server's settings."}
      </p>
    </Empty>
  );

  return (
    <div class="stack">
      <PageHeader title="Tokens" actions={create}>
        History names whoever acted by their token, so give each person their own.
      </PageHeader>
      <Paged<TokenView>
        path="/v1/tokens"
        empty={empty}
        show={(tokens) => (
          <TableCard
            label="Tokens"
            columns={["Name", "Scope", "Tied to", "Made", "Last used", "Access"]}
            rows={tokens.map(row)}
          />
        )}
      />
    </div>
  );
}

function CreateDialog(): View {
  const isFirst = session.value?.open;
  const [scope, setScope] = useState(isFirst ? "admin" : "triage");
  const [secret, setSecret] = useState("");

  async function create(values: Values): Promise<void> {
    const { token } = await send<{ token: string }>("POST", "/v1/tokens", values);
    setSecret(token);
    // The first token closes the server, to this page too.
    if (isFirst) await signIn(token);
    refresh();
  }

  return (
    <Dialog title="New token">
      {secret ? (
        <div class="stack">
          <Callout tone="warn" icon="key">
            <p>Copy it now. The server keeps only its hash, so it cannot be shown again.</p>
          </Callout>
          <CodeBlock code={secret} what="token" />
        </div>
      ) : (
        <Form submit="Make token" onSubmit={create}>
          {isFirst && (
            <p>
              The first token closes the server to requests without one. You will be signed in with
              it.
            </p>
          )}
          <Field label="Name" name="name" required />
          <Select
            label="Scope"
            name="scope"
            value={scope}
            options={isFirst ? [ADMIN] : SCOPE_OPTIONS}
            onChange={setScope}
          />
          {scope === "upload" && (
            <div class="fields">
              <Field label="Tie to customer" name="customer" placeholder="Optional" />
              <Field label="Tie to cluster" name="cluster" placeholder="Optional" />
            </div>
          )}
        </Form>
      )}
    </Dialog>
  );
}

function RevokeDialog({ token }: { token: TokenView }): View {
  return (
    <FormDialog
      title={`Revoke ${token.name}?`}
      submit="Revoke"
      done="Token revoked"
      dangerous
      onSubmit={() => change("DELETE", `/v1/tokens/${token.id}`)}
    >
      <p>It stops working at once, and whoever signed in with it is signed out.</p>
    </FormDialog>
  );
}
