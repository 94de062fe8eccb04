import { Search, X } from "lucide-react";
import type { ReactNode } from "react";

import type { Contents, Filter } from "../backend";
import { Button, Select } from "../parts/controls";
import { NAMES, STANCES } from "../words";

export const EVERYTHING: Filter = { target: null, question: null, stance: null, search: "", group: null, only: null };

const KINDS = [
  [null, "All rows"],
  ["unchecked", "Not labelled"],
  ["labelled", "Labelled"],
  ["disputed", "Corrected"],
  ["noted", "With a note"],
] as const;

export function TargetSelect({
  contents,
  value,
  onChange,
}: {
  contents: Contents;
  value: number | null;
  onChange: (target: number | null) => void;
}) {
  const options = [[null, "All targets"] as const, ...contents.targets.map(({ id, name }) => [id, name] as const)];
  return <Select label="Target" value={value} options={options} onChange={onChange} />;
}

interface Props {
  contents: Contents;
  filter: Filter;
  setFilter: (filter: Filter) => void;
  children: ReactNode;
}

export function Filters({ contents, filter, setFilter, children }: Props) {
  const change = (part: Partial<Filter>) => setFilter({ ...filter, ...part });
  const questions = contents.columns.filter((column) => column.holdsText).map(({ id, name }) => [id, name] as const);
  return (
    <div className="row filters" role="search">
      <label className="search">
        <Search aria-hidden />
        <input
          aria-label="Search the texts"
          placeholder="Search"
          autoComplete="off"
          value={filter.search}
          onChange={(event) => change({ search: event.target.value })}
        />
      </label>
      {questions.length > 1 && (
        <Select
          label="Question"
          value={filter.question}
          options={[[null, "All questions"], ...questions]}
          onChange={(question) => change({ question })}
        />
      )}
      <TargetSelect contents={contents} value={filter.target} onChange={(target) => change({ target })} />
      <Select
        label="Stance"
        value={filter.stance}
        options={[[null, "All stances"], ...STANCES.map((stance) => [stance, NAMES[stance]] as const)]}
        onChange={(stance) => change({ stance })}
      />
      <Select label="Kind of row" value={filter.only} options={KINDS} onChange={(only) => change({ only })} />
      {filter.group && (
        <span className="chip">
          {filter.group[1] || "(blank)"}
          <Button look="quiet" icon={X} aria-label="Show every group" onClick={() => change({ group: null })} />
        </span>
      )}
      {JSON.stringify(filter) !== JSON.stringify(EVERYTHING) && (
        <Button look="quiet" onClick={() => setFilter(EVERYTHING)}>
          Clear
        </Button>
      )}
      {children}
    </div>
  );
}
