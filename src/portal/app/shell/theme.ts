const KEY = "deadhop-theme";

export function restoreTheme(): void {
  const chosen = localStorage.getItem(KEY);
  if (chosen) document.documentElement.dataset.theme = chosen;
}

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme ?? system) === "dark" ? "light" : "dark";

  if (next === system) {
    delete dataset.theme;
    localStorage.removeItem(KEY);
  } else {
    dataset.theme = next;
    localStorage.setItem(KEY, next);
  }
}
