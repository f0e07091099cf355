import { useRef, useState } from "hono/jsx/dom";
import { uniqueBy } from "../../../base/collections.ts";
import { count } from "../../../base/words.ts";
import type { Chosen } from "../core/drafts.ts";
import { byteSize } from "../core/format.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { List } from "../ui/paged.tsx";
import { toast } from "../ui/toast.tsx";
import type { View } from "../ui/view.ts";
import { droppedFiles, pickedFiles } from "./files.ts";

interface Props {
  readonly files: readonly Chosen[];
  onChange(files: Chosen[]): void;
}

export function DropZone({ files, onChange }: Props): View {
  const [isOver, setOver] = useState(false);
  const picker = useRef<HTMLInputElement>(null);

  // Each node's capture may have the same name, so the name alone does not make a repeat.
  const identity = ({ path, file }: Chosen): string => `${file.size} ${file.lastModified} ${path}`;
  const add = (more: Chosen[]): void => onChange(uniqueBy([...files, ...more], identity));

  function drop({ dataTransfer }: DragEvent): void {
    setOver(false);
    if (!dataTransfer) return;
    droppedFiles(dataTransfer).then(
      (dropped) =>
        dropped.length > 0 ? add(dropped) : toast("What was dropped holds no files.", true),
      () => toast("The folder could not be read.", true),
    );
  }

  function pick(): void {
    if (!picker.current) return;
    add(pickedFiles(picker.current.files));
    picker.current.value = "";
  }

  const label = `${count(files.length, "file")} to upload`;
  const row = (chosen: Chosen): View => (
    <li>
      <Icon name="file" />
      <span class="grow mono">{chosen.path}</span>
      <span class="muted">{byteSize(chosen.file.size)}</span>
      <IconButton
        icon="cross"
        label={`Remove ${chosen.path}`}
        onClick={() => onChange(files.filter((other) => other !== chosen))}
      />
    </li>
  );

  return (
    <div class="stack tight">
      <label
        class={isOver ? "drop-zone over" : "drop-zone"}
        onDragOver={() => setOver(true)}
        onDragLeave={() => setOver(false)}
        onDrop={drop}
      >
        <Icon name="upload" />
        <strong>
          Drop files or a folder here, or <span class="accented">choose files</span>
        </strong>
        <span class="muted">Archives, support bundles, command output, YAML or logs</span>
        <input ref={picker} class="unseen" type="file" multiple onInput={pick} />
      </label>
      {files.length > 0 && <List class="chosen" label={label} items={files} most={5} row={row} />}
    </div>
  );
}
