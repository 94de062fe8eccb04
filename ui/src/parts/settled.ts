import { useEffect, useState } from "react";

/** A value, once it has stopped changing. */
export function useSettled<T>(value: T, milliseconds: number, atFirst: T = value) {
  const [settled, setSettled] = useState(atFirst);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
