import { useEffect, useRef, useState } from "react";

/** Draws an SVG at the width that it is given, and again whenever `draw` or that width changes. */
export function Figure({ draw }: { draw: (width: number) => Element }) {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    if (width > 0) frame.current?.replaceChildren(tidy(draw(width)));
  }, [draw, width]);
  return <div ref={frame} className="figure" />;
}

/** Plot adds an inline style sheet, which the security policy forbids, and labels that screen readers stumble on. */
export function tidy(plot: Element) {
  plot.querySelector("style")?.remove();
  plot.querySelectorAll("g[aria-label]").forEach((group) => group.removeAttribute("aria-label"));
  return plot;
}
