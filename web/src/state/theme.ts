import { usePreference } from "./preferences";
import { Store, useStore } from "./store";

type Theme = "light" | "dark";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = new Store<Theme>(prefersDark.matches ? "dark" : "light");
prefersDark.addEventListener("change", ({ matches }) =>
  systemTheme.set(matches ? "dark" : "light"),
);

/** The system's, until the user chooses. */
export function useTheme(): [Theme, (theme: Theme) => void] {
  return usePreference("theme", useStore(systemTheme));
}
