import { and, desc, eq, exists, gt, isNull, ne, notExists, or, type SQL } from "drizzle-orm";
import { sessions, type Token, tokens } from "../../store/schema.ts";
import { ensure, retryingRaces, type Store } from "../../store/store.ts";
import { SCOPES, type Scope } from "../../store/vocabulary.ts";
import type { Context } from "../context.ts";
import { newId, newSecret, sha256 } from "../ids.ts";
import { Problem } from "../problem.ts";
import type { TokenRequest } from "../requests.ts";
import { knownCustomer } from "../spellings.ts";
import { DAY, HOUR, iso, isoOrNull } from "../time.ts";
import type { TokenView } from "../views.ts";

/** Who is asking. An upload token can be tied to a customer, a cluster or both. */
export type Principal = Pick<Token, "id" | "name" | "scope" | "customer" | "cluster">;

/** Whoever reaches a server that has no token. */
export const LOCAL_USER: Principal = {
  id: "local",
  name: "local",
  scope: "admin",
  customer: null,
  cluster: null,
};

/** The holder of DEADHOP_ADMIN_TOKEN. */
const CONFIGURED_ADMIN: Principal = { ...LOCAL_USER, id: "admin", name: "admin" };

export const SESSION_LIFETIME = 14 * DAY;

export function hasScope(principal: Principal, scope: Scope): boolean {
  return SCOPES.indexOf(principal.scope) >= SCOPES.indexOf(scope);
}

export function isTied(holder: Pick<Token, "customer" | "cluster">): boolean {
  return holder.customer !== null || holder.cluster !== null;
}

/** Revoked tokens count, so that revoking the last one does not open the server. */
export async function isOpen({ store, settings }: Context): Promise<boolean> {
  if (settings.adminToken) return false;
  return (await store.db.select({ id: tokens.id }).from(tokens).limit(1).get()) === undefined;
}

async function holderOf(context: Context, hash: string): Promise<Principal | undefined> {
  const { store, settings } = context;
  if (settings.adminToken && hash === sha256(settings.adminToken)) return CONFIGURED_ADMIN;

  const token = await store.db.select().from(tokens).where(eq(tokens.hash, hash)).get();
  if (!token) return undefined;
  if (token.revokedAt !== null) {
    throw new Problem(
      "unauthenticated",
      "This token has been revoked. Ask an admin for a new one.",
    );
  }

  const now = Date.now();
  if ((token.lastUsedAt ?? 0) < now - HOUR) {
    const touch = store.db.update(tokens).set({ lastUsedAt: now }).where(eq(tokens.id, token.id));
    // A full disk must not lock out the admin who comes to free it.
    await store.atomic([touch]).catch(() => undefined);
  }
  return token;
}

export function principalOfToken(context: Context, secret: string): Promise<Principal | undefined> {
  return holderOf(context, sha256(secret));
}

export async function principalOfSession(
  context: Context,
  secret: string,
): Promise<Principal | undefined> {
  const session = await context.store.db
    .select()
    .from(sessions)
    .where(and(eq(sessions.hash, sha256(secret)), gt(sessions.expiresAt, Date.now())))
    .get();
  return session && holderOf(context, session.tokenHash);
}

/** The session ends with its token, whether that is revoked or replaced in the settings. */
export async function startSession({ db }: Store, token: string): Promise<string> {
  const secret = newSecret();
  await db.insert(sessions).values({
    hash: sha256(secret),
    tokenHash: sha256(token),
    expiresAt: Date.now() + SESSION_LIFETIME,
  });
  return secret;
}

export async function endSession({ db }: Store, secret: string): Promise<void> {
  await db.delete(sessions).where(eq(sessions.hash, sha256(secret)));
}

/** Only the hash is stored, so this is the one time that `token` is seen. */
export async function createToken(
  store: Store,
  { name, scope, customer, cluster }: TokenRequest,
): Promise<TokenView & { token: string }> {
  const secret = `dh_${newSecret()}`;
  const token: Token = {
    id: newId("t"),
    name,
    hash: sha256(secret),
    scope,
    customer: (await knownCustomer(store, customer)) ?? null,
    cluster: cluster ?? null,
    createdAt: Date.now(),
    lastUsedAt: null,
    revokedAt: null,
  };
  if (isTied(token) && scope !== "upload") {
    throw new Problem(
      "invalid-request",
      "Only an upload token can be tied to a customer or cluster. Use the upload scope.",
    );
  }

  const namesake = () => inUse(store, eq(tokens.name, name));
  await retryingRaces(async () => {
    if (await namesake().get()) {
      throw new Problem(
        "conflict",
        `A token named "${name}" exists. Revoke it, or pick another name.`,
      );
    }
    await store.atomic([
      ensure(store, notExists(namesake())),
      store.db.insert(tokens).values(token),
    ]);
  });
  return { ...tokenView(token), token: secret };
}

export async function listTokens({ db }: Store): Promise<TokenView[]> {
  return (await db.select().from(tokens).orderBy(desc(tokens.createdAt))).map(tokenView);
}

/** With `keepAnAdmin`, it refuses to revoke the last admin token. */
export function revokeToken(
  store: Store,
  idOrName: string,
  { keepAnAdmin = false } = {},
): Promise<TokenView> {
  const named = or(eq(tokens.id, idOrName), eq(tokens.name, idOrName));
  return retryingRaces(async () => {
    const token = await inUse(store, named).get();
    if (!token) {
      throw new Problem(
        "not-found",
        `No token in use has the name or id "${idOrName}". List them.`,
      );
    }

    const otherAdmins = () => inUse(store, eq(tokens.scope, "admin"), ne(tokens.id, token.id));
    const needsAnother = keepAnAdmin && token.scope === "admin";
    if (needsAnother && !(await otherAdmins().get())) {
      throw new Problem(
        "conflict",
        "This is the last admin token. Make another before you revoke it.",
      );
    }

    const revokedAt = Date.now();
    await store.atomic([
      ...(needsAnother ? [ensure(store, exists(otherAdmins()))] : []),
      store.db.update(tokens).set({ revokedAt }).where(eq(tokens.id, token.id)),
    ]);
    return tokenView({ ...token, revokedAt });
  });
}

function tokenView({ hash: _, ...token }: Token): TokenView {
  return {
    ...token,
    createdAt: iso(token.createdAt),
    lastUsedAt: isoOrNull(token.lastUsedAt),
    revokedAt: isoOrNull(token.revokedAt),
  };
}

function inUse({ db }: Store, ...which: (SQL | undefined)[]) {
  const conditions = and(...which, isNull(tokens.revokedAt));
  return db.select().from(tokens).where(conditions);
}
