import type { Child } from "hono/jsx";
import { useId } from "hono/jsx/dom";
import { useAction } from "../core/load.ts";
import { Failure } from "./states.tsx";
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
  onSubmit(values: Values): Promise<unknown>;
}

/** A failure is shown in the form, which keeps what was typed. */
export function Form({ submit, dangerous, buttons, onSubmit, children }: FormProps): View {
  const { busy, error, run } = useAction();

  function handle(event: Event): void {
    const values = submittedValues(event);
    run(() => onSubmit(values));
  }

  return (
    <form class="stack" onSubmit={handle}>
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
