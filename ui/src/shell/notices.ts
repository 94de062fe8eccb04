import { useSyncExternalStore } from "react";

import type { Error as Failure } from "../backend";

export type Notice = Failure | { kind: "done"; detail: string };

let current: Notice | null = null;
const listeners = new Set<() => void>();

/** Shows a notice in place of the last one. The analyst who cancels something needs none. */
export function notify(notice: Notice | null) {
  current = notice?.kind === "cancelled" ? current : notice;
  listeners.forEach((listener) => listener());
}

export const announce = (detail: string) => notify({ kind: "done", detail });

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useNotice = () => useSyncExternalStore(subscribe, () => current);
