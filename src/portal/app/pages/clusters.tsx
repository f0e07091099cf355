import { count } from "../../../base/words.ts";
import type { ClusterView, IssueView } from "../../../service/views.ts";
import { UNRESOLVED } from "../../../store/vocabulary.ts";
import { ShortBundleList } from "../bundle/list.tsx";
import { change, send } from "../core/api.ts";
import { clusterName } from "../core/format.ts";
import { useLoad } from "../core/load.ts";
import { navigate, withQuery } from "../core/router.ts";
import { may } from "../core/session.ts";
import { Events } from "../issues/events.tsx";
import { IssueLine } from "../issues/similar.tsx";
import { Badge } from "../ui/badges.tsx";
import { FormDialog, Opener } from "../ui/dialog.tsx";
import { Field, type Values } from "../ui/form.tsx";
import { Card, PageHeader, TableCard } from "../ui/layout.tsx";
import { Menu } from "../ui/menu.tsx";
import { Paged } from "../ui/paged.tsx";
import { AwaitPage, Empty } from "../ui/states.tsx";
import { Time } from "../ui/text.tsx";
import type { View } from "../ui/view.ts";

interface Props {
  readonly cluster: ClusterView;
}

function Unresolved({ cluster: { unresolved } }: Props): View {
  return <Badge tone={unresolved > 0 ? "bad" : "good"}>{unresolved} unresolved</Badge>;
}

export function ClustersPage(): View {
  const row = (cluster: ClusterView) => [
    <a class="title" href={`/clusters/${cluster.id}`}>
      {clusterName(cluster)}
    </a>,
    <Unresolved cluster={cluster} />,
    String(cluster.bundles),
    <Time at={cluster.createdAt} />,
  ];

  return (
    <div class="stack">
      <PageHeader title="Clusters">
        Told apart by name within a customer, or by their Node UIDs.
      </PageHeader>
      <Paged<ClusterView>
        path="/v1/clusters"
        empty={
          <Empty icon="node" title="No clusters yet">
            <a href="/upload">The first upload makes one</a>
          </Empty>
        }
        show={(clusters) => (
          <TableCard
            label="Clusters"
            columns={["Cluster", "Issues", "Bundles", "First upload"]}
            rows={clusters.map(row)}
          />
        )}
      />
    </div>
  );
}

export function ClusterPage({ id }: { id: string }): View {
  return (
    <AwaitPage
      loaded={useLoad<ClusterView>(`/v1/clusters/${id}`)}
      show={(cluster) => <Cluster cluster={cluster} />}
    />
  );
}

function Cluster({ cluster }: Props): View {
  const { id, name, customer } = cluster;
  const actions = (
    <div class="actions">
      {name && (
        <a class="button primary" href={withQuery("/upload", { customer, cluster: name })}>
          Upload a capture
        </a>
      )}
      <Opener dialog={() => <RenameDialog cluster={cluster} />}>
        {name ? "Rename" : "Name this cluster"}
      </Opener>
      {customer && (
        <Menu label="More actions">
          <Opener dialog={() => <RenameCustomerDialog customer={customer} />}>
            Rename this customer
          </Opener>
          {may("admin") && (
            <Opener class="destructive" dialog={() => <DeleteCustomerDialog customer={customer} />}>
              Delete this customer
            </Opener>
          )}
        </Menu>
      )}
    </div>
  );

  return (
    <div class="stack">
      <PageHeader
        title={clusterName(cluster)}
        parent={{ href: "/clusters", label: "Clusters", here: id }}
        actions={actions}
      >
        <Unresolved cluster={cluster} />
        <span>{count(cluster.bundles, "bundle")}</span>
      </PageHeader>
      <div class="columns">
        <div class="stack">
          <Card
            title="Unresolved issues"
            action={<a href={withQuery("/issues", { cluster: id, status: "all" })}>All issues</a>}
          >
            <Paged<IssueView>
              path="/v1/issues"
              query={{ cluster: id, status: UNRESOLVED.join(","), limit: 10 }}
              parameter="issues"
              empty={<p class="muted">None.</p>}
              show={(issues) => issues.map((issue) => <IssueLine issue={issue} />)}
            />
          </Card>
          <Card title="Timeline">
            <Events path={`/v1/clusters/${id}/timeline`} namesIssues />
          </Card>
        </div>
        <Card title="Bundles">
          <ShortBundleList query={{ cluster: id }} />
        </Card>
      </div>
    </div>
  );
}

function RenameDialog({ cluster }: Props): View {
  return (
    <FormDialog
      title="Name the cluster"
      submit="Save"
      done="Cluster renamed"
      onSubmit={({ name, customer = null }) =>
        change("PATCH", `/v1/clusters/${cluster.id}`, { name, customer })
      }
    >
      <Field label="Name" name="name" value={cluster.name} />
      <Field label="Customer" name="customer" value={cluster.customer} />
    </FormDialog>
  );
}

function RenameCustomerDialog({ customer }: { customer: string }): View {
  return (
    <FormDialog
      title={`Rename ${customer}`}
      submit="Save"
      done="Customer renamed"
      onSubmit={({ name }) =>
        change("PATCH", `/v1/customers/${encodeURIComponent(customer)}`, { name })
      }
    >
      <Field
        label="Name"
        name="name"
        value={customer}
        required
        hint="Their clusters, issues and tokens follow."
      />
    </FormDialog>
  );
}

function DeleteCustomerDialog({ customer }: { customer: string }): View {
  async function remove({ confirmation }: Values): Promise<void> {
    if (confirmation !== customer) throw new Error(`Type "${customer}" to confirm.`);
    await send("DELETE", `/v1/customers/${encodeURIComponent(customer)}`);
    navigate("/clusters", { replace: true });
  }

  return (
    <FormDialog
      title={`Delete ${customer}?`}
      submit="Delete"
      done="Customer deleted"
      dangerous
      onSubmit={remove}
    >
      <p>
        All of this customer's clusters, bundles, files and issues are deleted for good, and their
        tokens are revoked.
      </p>
      <Field label="Type the customer's name" name="confirmation" required />
    </FormDialog>
  );
}
