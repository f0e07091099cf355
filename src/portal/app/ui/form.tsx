import type { Child } from "hono/jsx";
import { useEffect, useId, useRef } from "hono/jsx/dom";
import { ApiError } from "../core/api.ts";
import { type Draft, draftOf } from "../core/drafts.ts";
import { asError, useAction } from "../core/load.ts";
import { Failure } from "./states.tsx";
import { toast } from "./toast.tsx";
import type { Parent, View } from "./view.ts";

/** A form's text by field name, without the blank fields. */
export type Values = Partial<Record<string, string>>;

export function submittedValues(event: Event): Values {
  event.preventDefault();
  const values: Values = {};
  if (!(event.target instanceof HTMLFormElement)) return values;

  for (const [name, value] of new FormData(event.target)) {
    if (typeof value === "string" && value.trim()) values[name] = value;
  }
  return values;
}

export function typedValue({ target }: Event): string {
  return target && "value" in target ? String(target.value) : "";
}

export interface FormProps extends Parent {
  readonly submit: string;
  readonly dangerous?: boolean;
  /** Beside the submit button. */
  readonly buttons?: Child;
  /** What is typed is kept under this key until it is sent, and is back when the form is. */
  readonly draft?: string;
  /** `isShown` tells whether the user is still at the form. */
  onSubmit(values: Values, isShown: () => boolean): Promise<unknown>;
}

function controlOf(form: HTMLFormElement | null, name: string) {
  const control = form?.elements.namedItem(name);
  const kinds = [HTMLInputElement, HTMLTextAreaElement, HTMLSelectElement] as const;
  for (const kind of kinds) if (control instanceof kind) return control;
  return undefined;
}

function restore(form: HTMLFormElement | null, { texts }: Draft): void {
  for (const [name, text] of texts) {
    const control = controlOf(form, name);
    if (control) control.value = text;
    if (text) control?.closest("details")?.setAttribute("open", "");
  }
}

/** The server names a parameter where the user sees a label. */
function inFormsWords(thrown: unknown, form: HTMLFormElement | null): Error {
  if (!(thrown instanceof ApiError) || !thrown.field) return asError(thrown);
  const label = controlOf(form, thrown.field)?.labels?.[0]?.textContent;
  return label ? new Error(thrown.message.replace(`${thrown.field}:`, `"${label}"`)) : thrown;
}

/** A failure is shown in the form, or in a toast if the user has left it. Both keep what was typed. */
export function Form(props: FormProps): View {
  const { submit, dangerous, buttons, draft: key, onSubmit, children } = props;
  const { busy, error, run } = useAction();
  const element = useRef<HTMLFormElement>(null);
  const draft = key === undefined ? undefined : draftOf(key);

  useEffect(() => draft && restore(element.current, draft), [draft]);

  function remember(event: Event): void {
    const name = event.target instanceof Element && event.target.getAttribute("name");
    if (name) draft?.texts.set(name, typedValue(event));
  }

  function handle(event: Event): void {
    const values = submittedValues(event);
    const form = element.current;
    const isShown = (): boolean => form?.isConnected ?? false;
    const back = { href: location.href, label: "Back to its page" };

    run(async () => {
      try {
        await onSubmit(values, isShown);
        draft?.clear();
      } catch (thrown) {
        const failure = inFormsWords(thrown, form);
        const kept = draft && !draft.isEmpty ? " What you entered is kept in the form." : "";
        if (!isShown()) toast(`"${submit}" failed. ${failure.message}${kept}`, true, back);
        throw failure;
      }
    });
  }

  return (
    <form ref={element} class="stack" onSubmit={handle} onInput={remember}>
      {children}
      {error && <Failure error={error} />}
      <div key="buttons" class="actions end">
        {buttons}
        <button type="submit" class={dangerous ? "danger" : "primary"} aria-disabled={String(busy)}>
          {submit}
        </button>
      </div>
    </form>
  );
}

function submitOnCtrlEnter({ key, ctrlKey, metaKey, target }: KeyboardEvent): void {
  const isAsked = key === "Enter" && (ctrlKey || metaKey);
  if (isAsked && target instanceof HTMLTextAreaElement) target.form?.requestSubmit();
}

interface FieldProps {
  readonly label: string;
  readonly name: string;
  readonly value?: string | null;
  readonly hint?: string;
  readonly placeholder?: string;
  readonly required?: boolean;
  readonly type?: "password" | "datetime-local" | "number";
  /** Makes it a text area. */
  readonly rows?: number;
  readonly suggestions?: readonly string[];
}

export function Field({ label, hint, value, rows, type, suggestions, ...rest }: FieldProps): View {
  const id = useId();
  const control = { ...rest, id, value: value ?? "", "aria-describedby": hint && `${id}hint` };

  return (
    <div class="field">
      <label for={id}>{label}</label>
      {rows ? (
        <textarea {...control} rows={rows} onKeyDown={submitOnCtrlEnter} />
      ) : (
        <input
          {...control}
          type={type ?? "text"}
          list={suggestions && `${id}list`}
          autocomplete="off"
        />
      )}
      {suggestions && (
        <datalist id={`${id}list`}>
          {suggestions.map((suggestion) => (
            <option value={suggestion} />
          ))}
        </datalist>
      )}
      {hint && <small id={`${id}hint`}>{hint}</small>}
    </div>
  );
}

export type Option = readonly [value: string, label: string];

export function plainOptions(values: readonly string[]): Option[] {
  return values.map((value) => [value, value]);
}

interface SelectProps {
  readonly label: string;
  readonly name: string;
  readonly options: readonly Option[];
  readonly value?: string;
  /** The options speak for themselves, so only screen readers get the label. */
  readonly bare?: boolean;
  onChange?(value: string): void;
}

export function Select({ label, name, options, value, bare, onChange }: SelectProps): View {
  const id = useId();
  return (
    <div class="field">
      <label for={id} class={bare ? "unseen" : undefined}>
        {label}
      </label>
      <select id={id} name={name} value={value} onChange={(event) => onChange?.(typedValue(event))}>
        {options.map(([option, text]) => (
          <option key={option} value={option} selected={option === value}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

/** Gives what is typed, in lower case. */
export function FilterBox({
  label,
  onInput,
}: {
  label: string;
  onInput(text: string): void;
}): View {
  const report = (event: Event): void => onInput(typedValue(event).trim().toLowerCase());
  return <input type="search" aria-label={label} placeholder={label} onInput={report} />;
}
