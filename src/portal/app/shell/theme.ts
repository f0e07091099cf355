const KEY = "deadhop-theme";

/** A browser that blocks site data throws at the mere mention of it. */
function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

export function restoreTheme(): void {
  const chosen = storage()?.getItem(KEY);
  if (chosen) document.documentElement.dataset.theme = chosen;
}

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme ?? system) === "dark" ? "light" : "dark";

  if (next === system) {
    delete dataset.theme;
    storage()?.removeItem(KEY);
  } else {
    dataset.theme = next;
    storage()?.setItem(KEY, next);
  }
}
