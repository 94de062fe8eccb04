/** How the window puts things into words. */

import type { Error as Failure, Label, Stance } from "./backend";

export const STANCES: Stance[] = ["favor", "against", "neutral"];
export const LABELS: Label[] = [...STANCES, "unrelated"];
export const NAMES: Record<Label, string> = {
  favor: "In favor",
  against: "Against",
  neutral: "Neutral",
  unrelated: "Unrelated",
};

export const number = (value: number) => value.toLocaleString("en");
export const percent = (share: number) => `${Math.round(100 * share)}%`;
export const counted = (count: number, noun: string) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const megabytes = (size: number) => (size < 1000 ? `${size} MB` : `${(size / 1000).toFixed(1)} GB`);
export const fileName = (path: string) => path.split(/[\\/]/).pop() ?? path;

export function duration(seconds: number) {
  if (seconds < 50) return "under a minute";
  if (seconds < 5400) return `about ${counted(Math.round(seconds / 60), "minute")}`;
  return `about ${(seconds / 3600).toFixed(1)} hours`;
}

export function message(failure: Failure) {
  switch (failure.kind) {
    case "cancelled":
      return "Stopped.";
    case "missingModel":
      return `This needs the model ${failure.detail}, which is not on this computer yet.`;
    case "locked":
      return "That is not the project's passphrase.";
    case "internal":
      return `Something went wrong inside Edda: ${failure.detail}`;
    case "fixable":
      return failure.detail;
  }
}
