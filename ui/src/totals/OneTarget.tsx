import type { Contents } from "../backend";
import { Button, Empty, Select } from "../parts/controls";
import type { ScreenProps } from "../shell/Project";

/** Sample, Totals and Reasons each look at one target, and it stays the same between them. */
export interface TargetProps extends ScreenProps {
  target: number;
  setTarget: (target: number) => void;
}

export function OneTarget({
  contents,
  target,
  setTarget,
}: Pick<TargetProps, "target" | "setTarget"> & { contents: Contents }) {
  const options = contents.targets.map(({ id, name }) => [id, name] as const);
  return <Select label="Target" value={target} options={options} onChange={setTarget} />;
}

export function NoTarget({ go }: Pick<ScreenProps, "go">) {
  return (
    <Empty title="No results yet">
      <p>Edda needs at least one target to judge your texts on.</p>
      <Button look="primary" onClick={() => go("targets")}>
        Choose targets
      </Button>
    </Empty>
  );
}
