import type { Source } from "../model/source.ts";

const AGREEMENT = 15 * 60_000;
/** Reproducible archives put a date before this on every file. */
const EARLIEST = Date.UTC(2014, 0);

/**
 * Dates the sources whose content does not. An archive's times are used unless some content
 * contradicts them, which shows that the files were copied before they were packed.
 */
export function fillCaptureTimes(
  sources: readonly Source[],
  archiveTimes: ReadonlyMap<string, number>,
  uploaderTime: number | undefined,
): void {
  // A configuration file's time is that of its last edit, and a paste's that of its saving.
  const archiveTimeOf = ({ path, file, post }: Source): number | undefined => {
    const time = archiveTimes.get(path) ?? 0;
    return file === undefined && post === undefined && time > EARLIEST ? time : undefined;
  };
  const wereCopied = sources.some((source) => {
    const archiveTime = archiveTimeOf(source);
    return (
      archiveTime && source.capturedAt && Math.abs(source.capturedAt - archiveTime) > AGREEMENT
    );
  });

  for (const source of sources) {
    source.capturedAt ??= (wereCopied ? undefined : archiveTimeOf(source)) ?? uploaderTime;
  }
}
