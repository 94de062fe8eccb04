import { useEffect, useEffectEvent } from "react";

import type { Label } from "../backend";
import { LABELS } from "../words";

/** Single keys that work anywhere on a screen, unless the analyst is typing or a dialog is open. */
export function useKeys(keys: Record<string, () => void>) {
  const pressed = useEffectEvent((event: KeyboardEvent) => {
    const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
    const action = keys[event.key.toLowerCase()];
    if (action && !typing && !event.repeat && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => pressed(event);
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  }, []);
}

export function labelKeys(choose: (label: Label) => void) {
  return Object.fromEntries(LABELS.map((label, index) => [index + 1, () => choose(label)]));
}
