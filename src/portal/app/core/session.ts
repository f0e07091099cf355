import type { SessionView } from "../../../service/views.ts";
import { SCOPES, type Scope } from "../../../store/vocabulary.ts";
import { Store } from "./store.ts";

/** Undefined until the server has been asked, and null when signed out. */
export const session = new Store<SessionView | null | undefined>(undefined);

/** Only hides what the server would refuse. */
export function may(scope: Scope): boolean {
  const held = session.value?.scope;
  return held !== undefined && SCOPES.indexOf(held) >= SCOPES.indexOf(scope);
}
