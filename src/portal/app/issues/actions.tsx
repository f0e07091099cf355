import { type IssueStatus, UNRESOLVED } from "../../../store/vocabulary.ts";
import { change } from "../core/api.ts";
import { isoTime } from "../core/format.ts";
import { session } from "../core/session.ts";
import { FormDialog, Opener } from "../ui/dialog.tsx";
import { Field, type Values } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { announce } from "../ui/toast.tsx";
import type { View } from "../ui/view.ts";

interface Props {
  readonly ids: readonly string[];
  /** Runs once the change has been made. */
  onChanged?(): void;
}

const CLOSINGS = {
  resolved: {
    verb: "Resolve",
    done: "Resolved",
    question: "How was it fixed?",
    hint: "This is offered when the same kind of fault turns up on another cluster.",
  },
  ignored: {
    verb: "Ignore",
    done: "Ignored",
    question: "Why is it ignored?",
    hint: "Later occurrences are still counted.",
  },
  wrong: {
    verb: "Reject",
    done: "Closed as a wrong diagnosis",
    question: "Why is the diagnosis wrong?",
    hint: "It is left out of similar issues and patterns.",
  },
} as const;

async function changeIssues({ ids, onChanged }: Props, fields: object): Promise<void> {
  await change("PATCH", "/v1/issues", { ids, ...fields });
  onChanged?.();
}

function named(ids: readonly string[]): string {
  return ids.length === 1 ? `issue ${ids[0]}` : `${ids.length} issues`;
}

export function CloseDialog({
  status,
  ...target
}: Props & { status: keyof typeof CLOSINGS }): View {
  const { verb, done, question, hint } = CLOSINGS[status];
  const submit = ({ resolution, until }: Values): Promise<void> =>
    changeIssues(target, { status, resolution, ignoredUntil: isoTime(until) });

  return (
    <FormDialog title={`${verb} ${named(target.ids)}`} submit={verb} done={done} onSubmit={submit}>
      <Field label={question} name="resolution" rows={4} required hint={hint} />
      {status === "ignored" && (
        <Field
          label="Until"
          name="until"
          type="datetime-local"
          hint="It opens again then. Leave this empty to ignore it for good."
        />
      )}
    </FormDialog>
  );
}

export function AssignDialog(target: Props): View {
  return (
    <FormDialog
      title={`Assign ${named(target.ids)}`}
      submit="Assign"
      done="Assignee changed"
      onSubmit={({ assignee = null }) => changeIssues(target, { assignee })}
    >
      <Field
        label="Assignee"
        name="assignee"
        value={session.value?.name}
        hint="Leave this empty to unassign."
      />
    </FormDialog>
  );
}

export function TicketDialog({ ticket, ...target }: Props & { ticket: string | null }): View {
  return (
    <FormDialog
      title="Link a ticket"
      submit="Save"
      done="Ticket changed"
      onSubmit={(values) => changeIssues(target, { ticket: values.ticket ?? null })}
    >
      <Field
        label="Ticket"
        name="ticket"
        value={ticket}
        hint="Its id or address. Leave this empty to unlink."
      />
    </FormDialog>
  );
}

export function IssueActions({
  statuses,
  ...target
}: Props & { statuses: readonly IssueStatus[] }): View {
  const canClose = statuses.some((status) => UNRESOLVED.includes(status));
  const canReopen = statuses.some((status) => !UNRESOLVED.includes(status));
  const reopen = (): void => announce(changeIssues(target, { status: "open" }), "Reopened");

  return (
    <div class="actions">
      {canClose && (
        <div class="actions">
          <Opener class="primary" dialog={() => <CloseDialog {...target} status="resolved" />}>
            <Icon name="check" />
            Resolve
          </Opener>
          <Opener dialog={() => <CloseDialog {...target} status="ignored" />}>Ignore</Opener>
          <Opener dialog={() => <CloseDialog {...target} status="wrong" />}>Wrong diagnosis</Opener>
        </div>
      )}
      {canReopen && (
        <button type="button" onClick={reopen}>
          Reopen
        </button>
      )}
      <Opener dialog={() => <AssignDialog {...target} />}>
        <Icon name="user" />
        Assign
      </Opener>
    </div>
  );
}
