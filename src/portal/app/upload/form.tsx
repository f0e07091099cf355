import { useState } from "hono/jsx/dom";
import type { BundleView } from "../../../service/views.ts";
import { upload } from "../core/api.ts";
import { isoTime } from "../core/format.ts";
import { Field, Form, type Values } from "../ui/form.tsx";
import type { Parent, View } from "../ui/view.ts";
import { DropZone } from "./drop-zone.tsx";
import type { Chosen } from "./files.ts";

interface Props extends Parent {
  readonly path: string;
  readonly submit: string;
  /** The path that pasted text gets in evidence. */
  readonly pasteName: string;
  onUploaded(bundle: BundleView): void;
}

function formOf(files: readonly Chosen[], details: Values): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(details)) {
    if (value) form.append(name, value);
  }
  for (const { path, file } of files) form.append("file", file, path);
  return form;
}

/** Its children are fields, named as the upload's parameters. */
export function UploadForm({ path, submit, pasteName, onUploaded, children }: Props): View {
  const [files, setFiles] = useState<Chosen[]>([]);
  const [sending, setSending] = useState<{ fraction: number; cancel(): void } | undefined>(
    undefined,
  );

  async function start({ text, capturedAt, ...details }: Values): Promise<void> {
    const pasted = text ? [{ path: pasteName, file: new File([text], pasteName) }] : [];
    const all = [...files, ...pasted];
    if (all.length === 0) throw new Error("Choose a file or paste some text first.");

    const controller = new AbortController();
    const onProgress = (fraction: number): void =>
      setSending({ fraction, cancel: () => controller.abort() });
    const form = formOf(all, { ...details, capturedAt: isoTime(capturedAt) });

    onProgress(0);
    try {
      onUploaded(await upload(path, form, { signal: controller.signal, onProgress }));
    } finally {
      setSending(undefined);
    }
  }

  return (
    <Form submit={submit} onSubmit={start} buttons={sending && <Progress {...sending} />}>
      <DropZone files={files} onChange={setFiles} />
      <Field
        label="Or paste text"
        name="text"
        rows={6}
        placeholder="A terminal session, a ticket or a whole thread, as it is"
      />
      {children}
    </Form>
  );
}

function Progress({ fraction, cancel }: { fraction: number; cancel(): void }): View {
  const isSent = fraction >= 1;
  return (
    <div class="progress grow">
      <progress aria-label="Upload" max={1} value={fraction} />
      <span role="status">
        {isSent ? "Analysing…" : `Uploading ${Math.floor(fraction * 100)}%`}
      </span>
      {!isSent && (
        <button type="button" onClick={cancel}>
          Cancel
        </button>
      )}
    </div>
  );
}
