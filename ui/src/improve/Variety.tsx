import * as Plot from "@observablehq/plot";
import { ChartScatter } from "lucide-react";
import { useCallback } from "react";

import { commands, type Point, useAction } from "../backend";
import { Button } from "../parts/controls";
import { Figure } from "../parts/Figure";

const FIGURES = [
  { key: "similarity", name: "Alike in meaning", about: "Embedding similarity. Lower is more varied.", digits: 2 },
  { key: "rouge", name: "Words in common", about: "ROUGE-L. Lower is more varied.", digits: 2 },
  { key: "levenshtein", name: "Letters apart", about: "Levenshtein distance. Grows with length too.", digits: 0 },
  { key: "similarityToReal", name: "Like your texts", about: "Embedding similarity. Higher is closer.", digits: 2 },
] as const;

export function Variety({ generation, busy }: { generation: number; busy: boolean }) {
  const measure = useAction(commands.variety);
  const found = measure.outcome;
  return (
    <section className="card stack" aria-label="Variety">
      <div className="row">
        <h2 className="grow">Are the examples varied, and like your texts?</h2>
        <Button icon={ChartScatter} busy={measure.busy} disabled={busy} onClick={() => measure.run(generation)}>
          {found ? "Measure again" : "Measure the variety"}
        </Button>
      </div>
      {found && (
        <div className="variety">
          <table>
            <thead>
              <tr>
                <th>Two texts at random</th>
                <th>Examples</th>
                <th>Yours</th>
              </tr>
            </thead>
            <tbody>
              {FIGURES.map(({ key, name, about, digits }) => (
                <tr key={key}>
                  <th scope="row">
                    {name}
                    <div className="muted small">{about}</div>
                  </th>
                  <td>{found.generated?.[key].toFixed(digits) ?? "Too few"}</td>
                  <td>{found.real?.[key].toFixed(digits) ?? "Too few"}</td>
                </tr>
              ))}
            </tbody>
          </table>
          <TextMap points={found.map} />
        </div>
      )}
    </section>
  );
}

function TextMap({ points }: { points: Point[] }) {
  const draw = useCallback(
    (width: number) => {
      const dots = (generated: boolean, look: Plot.DotOptions) =>
        Plot.dot(
          points.filter((point) => point.generated === generated),
          { x: "x", y: "y", title: "start", r: 3.5, ...look },
        );
      return Plot.plot({
        width,
        height: 300,
        inset: 8,
        axis: null,
        ariaLabel: "A map of the examples and your texts",
        marks: [dots(false, { stroke: "var(--muted)" }), dots(true, { fill: "var(--focus)", opacity: 0.7 })],
      });
    },
    [points],
  );
  return (
    <figure>
      <Figure draw={draw} />
      <figcaption className="muted small">
        Dots are examples, and rings are your texts, up to 300 of each. Texts that mean much the same lie together
        (t-SNE). Point at one to read it.
      </figcaption>
    </figure>
  );
}
