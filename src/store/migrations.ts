import journal from "../../migrations/meta/_journal.json" with { type: "json" };

export const LATEST_MIGRATION = journal.entries.reduce((_, later) => later);

export const NEWER_DATABASE =
  "This database was written by a newer release of deadhop, and has been left as it is. " +
  "Run that release, or restore a backup from before the upgrade.";
