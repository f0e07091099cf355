import { groupBy } from "../../../base/collections.ts";
import { useLoad } from "../core/load.ts";
import { Badge, type Tone } from "../ui/badges.tsx";
import { CodeBlock } from "../ui/copy.tsx";
import { Card, Disclosure, PageHeader, Table } from "../ui/layout.tsx";
import { Await } from "../ui/states.tsx";
import { Prose } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";
import {
  type Description,
  jsonSchemaOf,
  loadDescription,
  type Member,
  membersOf,
  type Operation,
  typeName,
} from "./openapi.ts";

const METHOD_TONES: Record<string, Tone> = {
  get: "accent",
  post: "good",
  put: "good",
  patch: "warn",
  delete: "bad",
};

interface Route extends Operation {
  readonly method: string;
  readonly path: string;
}

export function ApiPage(): View {
  const download = (
    <a class="button" href="/openapi.yaml" download="openapi.yaml">
      Download openapi.yaml
    </a>
  );
  return (
    <div class="stack">
      <PageHeader title="API reference" actions={download}>
        The portal does everything through these routes. Errors are RFC 9457 problem documents.
      </PageHeader>
      <CodeBlock
        code={`curl -H "Authorization: Bearer $DEADHOP_TOKEN" ${location.origin}/v1/bundles`}
      />
      <Await
        loaded={useLoad("/openapi.yaml", loadDescription)}
        show={(api) => <Reference api={api} />}
      />
    </div>
  );
}

function Reference({ api }: { api: Description }): View {
  const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })),
  );

  return (
    <div class="stack">
      {[...groupBy(routes, ({ tags }) => tags.join())].map(([tag, tagged]) => (
        <Card title={tag}>
          {tagged.map((route) => (
            <RouteEntry api={api} route={route} />
          ))}
        </Card>
      ))}
      <Card title="Schemas">
        {Object.entries(api.components.schemas).map(([name, schema]) => (
          <Disclosure summary={<span class="mono">{name}</span>}>
            <Members heading="Field" of={name} members={membersOf(schema, api)} />
          </Disclosure>
        ))}
      </Card>
    </div>
  );
}

function RouteEntry({ api, route }: { api: Description; route: Route }): View {
  const { method, path, parameters = [], requestBody } = route;
  const name = `${method.toUpperCase()} ${path}`;
  const body = jsonSchemaOf(requestBody);

  const summary = (
    <span class="route">
      <Badge tone={METHOD_TONES[method]}>{method.toUpperCase()}</Badge>
      <span class="mono">{path}</span>
      <span class="grow muted">{route.summary.replaceAll("`", "")}</span>
      <Badge>{route["x-scope"]}</Badge>
    </span>
  );
  const answers = Object.entries(route.responses).map(([status, response]) => {
    const schema = jsonSchemaOf(response);
    return [
      status,
      <Prose text={response.description ?? ""} />,
      schema && <span class="mono">{typeName(schema)}</span>,
    ];
  });

  return (
    <Disclosure summary={summary}>
      {route.description && <Prose text={route.description} />}
      {requestBody?.description && <Prose text={requestBody.description} />}
      {parameters.length > 0 && <Members heading="Parameter" of={name} members={parameters} />}
      {body && <Members heading="Body field" of={name} members={membersOf(body, api)} />}
      <Table label={`Answers of ${name}`} columns={["Status", "Meaning", "JSON"]} rows={answers} />
    </Disclosure>
  );
}

type MembersProps = { heading: string; of: string; members: readonly Member[] };

function Members({ heading, of, members }: MembersProps): View {
  const rows = members.map(({ name, required, schema, description }) => [
    <span>
      <code>{name}</code> {required && <small>required</small>}
    </span>,
    <span class="mono">{typeName(schema)}</span>,
    <Prose text={description ?? ""} />,
  ]);
  return (
    <Table label={`${heading}s of ${of}`} columns={[heading, "Type", "Meaning"]} rows={rows} />
  );
}
