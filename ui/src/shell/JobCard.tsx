import { Pause, Play, Square } from "lucide-react";

import { commands, type Job, useAction } from "../backend";
import { Button } from "../parts/controls";
import { duration, number } from "../words";

export function JobCard({ job: { status } }: { job: Job }) {
  const pause = useAction(commands.pauseJob);
  const cancel = useAction(commands.cancelJob);
  const left = status.paused ? "paused" : status.secondsLeft !== null && `${duration(status.secondsLeft)} left`;
  const counts = status.total > 0 && `${number(status.done)} of ${number(status.total)}`;
  return (
    <section className="job" aria-label="Running job">
      <strong>{status.stage || "Starting"}</strong>
      <progress aria-label={status.stage} max={status.total || 1} value={status.total > 0 ? status.done : 0} />
      <span className="muted small">{[counts, left].filter(Boolean).join(", ")}</span>
      <div className="row">
        <Button icon={status.paused ? Play : Pause} onClick={() => pause.run(!status.paused)}>
          {status.paused ? "Resume" : "Pause"}
        </Button>
        <Button icon={Square} onClick={() => cancel.run()}>
          Stop
        </Button>
      </div>
    </section>
  );
}
