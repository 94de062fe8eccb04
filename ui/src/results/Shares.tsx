import { use, useCallback, useMemo, useState } from "react";

import { type Breakdown, commands, type Contents, type Filter, type Share, useAction, useAsk } from "../backend";
import { Button, Select, Waiting } from "../parts/controls";
import { Figure } from "../parts/Figure";
import { announce } from "../shell/notices";
import { Dark } from "../shell/theme";
import { fileName, NAMES, STANCES } from "../words";
import { type Bar, barsOf, type Chart, chartFile, drawShares, rowsIn } from "./chart";

const MOST_PANELS = 3;
const MOST_BARS = 30;

interface Props {
  contents: Contents;
  filter: Filter;
  setFilter: (filter: Filter) => void;
}

export function Shares({ contents, filter, setFilter }: Props) {
  const [by, setBy] = useState<Breakdown | null>(null);
  const dark = use(Dark);
  // What a click on a bar chooses is left out, so that the chart stays to be clicked again.
  const ownGroup = JSON.stringify(filter.group?.[0]) === JSON.stringify(by);
  const shares = useAsk("shares", [
    { ...filter, target: null, stance: null, group: ownGroup ? null : filter.group },
    by,
  ]);
  const { target, stance } = filter;
  const group = ownGroup ? filter.group?.[1] : undefined;
  const { chart, omitted } = useMemo(
    () => arrange(shares.data ?? [], contents.targets, by, target),
    [shares.data, contents.targets, by, target],
  );

  const { search, question, only, group: otherGroup } = filter;
  const draw = useCallback(
    (width: number) =>
      drawShares(chart, {
        width,
        dark,
        isChosen: (bar: Bar) =>
          (target ?? bar.share.target) === bar.share.target &&
          (stance ?? bar.stance) === bar.stance &&
          (group ?? bar.share.group) === bar.share.group,
        onChoose: (bar) =>
          setFilter({
            search,
            question,
            only,
            target: bar.share.target,
            stance: bar.stance,
            group: by ? [by, bar.share.group] : otherGroup,
          }),
      }),
    [chart, dark, target, stance, group, by, search, question, only, otherGroup, setFilter],
  );

  const narrowed = search !== "" || question !== null || only !== null || (otherGroup !== null && !ownGroup);
  const caption = `Uncorrected shares of the ${narrowed ? "filtered " : ""}rows that have a stance. ${omitted}`;
  const save = useAction(
    async (format: "svg" | "png") =>
      commands.saveChart(`Stance shares.${format}`, [
        ...(await chartFile(
          chart,
          `${caption} Stances are a classifier's, except where a person labelled the row.`,
          format,
        )),
      ]),
    (path) => path && announce(`Saved ${fileName(path)}.`),
  );

  return (
    <section className="card shares" aria-label="Shares">
      <div className="row">
        <Select
          label="Break down"
          value={by}
          options={[[null, "By target"], ...breakdowns(contents)]}
          onChange={setBy}
        />
        {STANCES.map((each) => (
          <span key={each} className="key">
            <span className={`fill ${each}`} /> {NAMES[each]}
          </span>
        ))}
        <span className="muted small grow caption">{caption}</span>
        {(["svg", "png"] as const).map((format) => (
          <Button key={format} look="quiet" disabled={chart.bars.length === 0} onClick={() => save.run(format)}>
            Save {format.toUpperCase()}
          </Button>
        ))}
      </div>
      {!shares.data ? (
        <Waiting error={shares.error}>Counting</Waiting>
      ) : chart.bars.length > 0 ? (
        <Figure draw={draw} />
      ) : (
        <p className="muted waiting">Shares appear here once rows have a stance.</p>
      )}
    </section>
  );
}

export function breakdowns(contents: Contents): (readonly [Breakdown | null, string])[] {
  const columns = contents.columns
    .filter((column) => !column.holdsText)
    .sort((a, b) => Number(b.isGroup) - Number(a.isGroup));
  return [
    ...(contents.dated
      ? ([
          ["month", "Over time, by month"],
          ["day", "Over time, by day"],
        ] as const)
      : []),
    ...columns.map(({ id, name }) => [{ column: id }, `By ${name}`] as const),
  ];
}

/** Picks what fits in one chart, and says what did not. */
function arrange(
  shares: Share[],
  known: Contents["targets"],
  by: Breakdown | null,
  chosen: number | null,
): { chart: Chart; omitted: string } {
  const shape = by === null ? "targets" : typeof by === "string" ? "time" : "groups";
  const room = by === null ? MOST_BARS : MOST_PANELS;
  const present = known.filter(({ id }) => shares.some((share) => share.target === id));
  const targets =
    present.length > room && chosen !== null ? present.filter(({ id }) => id === chosen) : present.slice(0, room);

  const shown = shares.filter(
    (share) => targets.some(({ id }) => id === share.target) && (shape !== "time" || share.group !== ""),
  );
  const sizes = new Map<string, number>();
  for (const share of shown) sizes.set(share.group, (sizes.get(share.group) ?? 0) + rowsIn(share));
  const largest = [...sizes].sort((a, b) => b[1] - a[1]).slice(0, shape === "time" ? undefined : MOST_BARS);
  const groups = new Set(largest.map(([group]) => group));

  const ordered = shown
    .filter((share) => groups.has(share.group))
    .sort((a, b) => a.group.localeCompare(b.group, "en", { numeric: true }));
  const bars = targets.flatMap(({ id, name }) =>
    ordered
      .filter((share) => share.target === id)
      .flatMap((share) => barsOf(share, name, by === null ? name : share.group || "(blank)")),
  );
  const omitted = [
    targets.length < present.length && "Choose a target to see the others.",
    groups.size < sizes.size && `Only the ${MOST_BARS} largest groups are shown.`,
  ];
  return {
    chart: {
      bars,
      shape,
      names:
        by === null ? targets.map(({ name }) => name) : [...new Set(ordered.map((share) => share.group || "(blank)"))],
    },
    omitted: omitted.filter(Boolean).join(" "),
  };
}
