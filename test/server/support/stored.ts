export const STORED_FIXTURES = "test/fixtures/stored";

/** Links do not depend on the port, and no original expires while a fixture ages. */
export const STORED_SETTINGS = {
  DEADHOP_PUBLIC_URL: "https://deadhop.example",
  DEADHOP_RETENTION_DAYS: "36500",
};
