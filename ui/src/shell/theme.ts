import { createContext, useEffect, useSyncExternalStore } from "react";

import type { Theme } from "../backend";

const system = matchMedia("(prefers-color-scheme: dark)");

function subscribe(listener: () => void) {
  system.addEventListener("change", listener);
  return () => system.removeEventListener("change", listener);
}

export const Dark = createContext(false);

/** Applies the theme to the page, and says whether it came out dark. */
export function useTheme(theme: Theme) {
  const systemIsDark = useSyncExternalStore(subscribe, () => system.matches);
  const dark = theme === "system" ? systemIsDark : theme === "dark";
  useEffect(() => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
  }, [dark]);
  return dark;
}
