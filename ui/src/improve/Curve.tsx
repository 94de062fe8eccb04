import * as Plot from "@observablehq/plot";
import { useCallback } from "react";

import type { CurvePoint } from "../backend";
import { Figure } from "../parts/Figure";

export function Curve({ points }: { points: CurvePoint[] }) {
  const draw = useCallback(
    (width: number) =>
      Plot.plot({
        width,
        height: 150,
        marginBottom: 34,
        style: { fontFamily: "inherit", fontSize: "12px" },
        x: { label: "Training step", labelArrow: false, ticks: Math.min(8, points.length - 1), tickFormat: "d" },
        y: { label: "Error on the examples (lower is better)", labelArrow: false, zero: true, ticks: 3, grid: true },
        marks: [
          Plot.dot(points, { x: "step", y: "loss", r: 2, fill: "var(--favor)", opacity: 0.35 }),
          Plot.lineY(
            points,
            Plot.windowY({
              k: Math.ceil(points.length / 8),
              x: "step",
              y: "loss",
              stroke: "var(--favor)",
              strokeWidth: 2,
            }),
          ),
        ],
      }),
    [points],
  );
  return <Figure draw={draw} />;
}
