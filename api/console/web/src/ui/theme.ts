import { computed, effect, signal } from "@preact/signals";
import { stored } from "./stored.ts";

const system = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(system.matches);
system.addEventListener("change", () => {
  systemIsDark.value = system.matches;
});

const choice = stored<"system" | "light" | "dark">("theme", "system");

export const isDark = computed(() => (choice.value === "system" ? systemIsDark.value : choice.value === "dark"));

effect(() => document.documentElement.setAttribute("data-theme", isDark.value ? "dark" : "light"));

/** Switching back to what the system has follows the system again. */
export function toggleTheme(): void {
  choice.value = isDark.value !== systemIsDark.value ? "system" : isDark.value ? "light" : "dark";
}

export function themeColor(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
