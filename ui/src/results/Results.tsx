import { Download } from "lucide-react";
import { useState } from "react";

import { commands, type Filter, type Sort, useAsk } from "../backend";
import { Button, Heading } from "../parts/controls";
import { useSettled } from "../parts/settled";
import type { ScreenProps } from "../shell/Project";
import { NoTarget } from "../totals/OneTarget";
import { counted, number } from "../words";
import { DeleteButton } from "./DeleteButton";
import { EVERYTHING, Filters } from "./Filters";
import { RowPane } from "./RowPane";
import { RowTable } from "./RowTable";
import { Shares } from "./Shares";

interface Props extends ScreenProps {
  filter: Filter;
  setFilter: (filter: Filter) => void;
  onExport: () => void;
}

export function Results({ overview, go, filter: typed, setFilter, onExport }: Props) {
  const { contents } = overview;
  const filter = { ...typed, search: useSettled(typed.search, 120) };
  const [sort, setSort] = useState<Sort>({ by: "record", descending: false });
  const [selected, select] = useState<number | null>(null);
  const count = useAsk("count", [filter], { smooth: true });

  if (contents.rows === 0) return <NoTarget go={go} />;
  const checked =
    contents.labelled > 0 ? `, with ${counted(contents.labelled, "label")} from people in place of its own` : "";
  return (
    <>
      <Heading
        title="Results"
        about={`The classifier's uncorrected counts${checked}. For shares to quote, check a sample.`}
      >
        {count.data !== undefined && !count.isPlaceholderData && count.data > 0 && count.data < contents.rows && (
          <DeleteButton
            what={`the responses in ${counted(count.data, "row")}`}
            erase={() => commands.deleteRows(filter)}
            onDeleted={() => {
              select(null);
              setFilter(EVERYTHING);
            }}
          />
        )}
        <Button icon={Download} onClick={onExport}>
          Export…
        </Button>
      </Heading>
      <Shares contents={contents} filter={filter} setFilter={setFilter} />
      <Filters contents={contents} filter={typed} setFilter={setFilter}>
        <span className="muted count" role="status">
          {count.data === contents.rows
            ? counted(contents.rows, "row")
            : `${number(count.data ?? 0)} of ${number(contents.rows)}`}
        </span>
      </Filters>
      <div className="rows">
        <RowTable
          key={JSON.stringify([filter, sort, contents.records])}
          filter={filter}
          sort={sort}
          setSort={setSort}
          count={count.data}
          dated={contents.dated}
          selected={selected}
          onSelect={select}
        />
        <RowPane
          id={selected}
          columns={contents.columns}
          classifier={overview.classifier}
          onDeleted={() => select(null)}
        />
      </div>
    </>
  );
}
