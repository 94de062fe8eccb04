import {
  Boxes,
  ChartBarStacked,
  Crosshair,
  Dices,
  FilePlus,
  ListChecks,
  Lock,
  LockOpen,
  LogOut,
  MessagesSquare,
  Percent,
  Play,
  Sparkles,
} from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";

import { commands, type Home, type Job, type Overview, type Question, useAction, useMenu } from "../backend";
import { Improve } from "../improve/Improve";
import { Models } from "../models/Models";
import { ServerWarning } from "../models/Servers";
import { Button } from "../parts/controls";
import { ExportDialog } from "../results/ExportDialog";
import { EVERYTHING } from "../results/Filters";
import { Results } from "../results/Results";
import { Review } from "../review/Review";
import { Targets } from "../targets/Targets";
import { NoTarget } from "../totals/OneTarget";
import { Reasons } from "../totals/Reasons";
import { ReportDialog } from "../totals/ReportDialog";
import { Sample } from "../totals/Sample";
import { Totals } from "../totals/Totals";
import { counted, number } from "../words";
import { JobCard } from "./JobCard";
import { ChangePassphrase } from "./Passphrase";

const SCREENS = [
  ["targets", "Targets", Crosshair],
  ["results", "Results", ChartBarStacked],
  ["review", "Review", ListChecks],
  ["improve", "Improve", Sparkles],
  ["sample", "Sample", Dices],
  ["totals", "Totals", Percent],
  ["reasons", "Reasons", MessagesSquare],
  ["models", "Models", Boxes],
] as const;

export type Screen = (typeof SCREENS)[number][0];

export interface ScreenProps {
  overview: Overview;
  job: Job | null;
  go: (screen: Screen) => void;
}

interface Props {
  overview: Overview;
  home: Home;
  job: Job | null;
  onAddFile: () => void;
  onClose: () => void;
}

export function Project({ overview, home, job, onAddFile, onClose }: Props) {
  const { rows, judged, records } = overview.contents;
  const [screen, go] = useState<Screen>(rows > 0 ? "results" : "targets");
  const [filter, setFilter] = useState(EVERYTHING);
  const [dialog, setDialog] = useState<"export" | "report" | "passphrase" | null>(null);
  const closeDialog = () => setDialog(null);
  const [question, setQuestion] = useState<Question>({ denominator: "all", count: "submission" });
  const [chosenTarget, setTarget] = useState<number | null>(null);
  const { targets } = overview.contents;
  const target = (targets.find(({ id }) => id === chosenTarget) ?? targets[0])?.id;
  useMenu((item) => {
    const chosen = SCREENS.find(([name]) => name === item);
    if (chosen) go(chosen[0]);
    else if (item === "export" || item === "report" || item === "passphrase") setDialog(item);
  });

  // Looking at results is what starts or resumes the analysis. After a Stop it waits to be asked.
  const analyse = useAction(commands.analyse);
  const resume = useEffectEvent(() => judged < rows && !job && !analyse.busy && analyse.run());
  const showsResults = screen === "results";
  const installed = home.models.filter((model) => model.installedMb !== null).length;
  useEffect(() => {
    if (showsResults) resume();
  }, [showsResults, rows, overview.classifier, installed]);

  const props = { overview, job, go };
  const forTarget = target !== undefined && { ...props, target, setTarget };
  return (
    <div className="project">
      <aside aria-label="Project">
        <div className="name">
          <strong title={overview.path}>{overview.name}</strong>
          <span className="muted small">{counted(records, "response")}</span>
        </div>
        <nav aria-label="Screens">
          {SCREENS.map(([name, title, Icon]) => (
            <button
              key={name}
              type="button"
              aria-current={name === screen ? "page" : undefined}
              onClick={() => go(name)}
            >
              <Icon aria-hidden /> {title}
            </button>
          ))}
        </nav>
        <ServerWarning servers={home.servers} />
        {job && <JobCard job={job} />}
        {!job && !analyse.busy && judged < rows && screen !== "targets" && (
          <section className="job" aria-label="Waiting rows">
            <span>{number(rows - judged)} of the rows have not been analysed.</span>
            <Button icon={Play} onClick={() => analyse.run()}>
              Go on
            </Button>
          </section>
        )}
        <nav aria-label="Files">
          <button type="button" onClick={onAddFile}>
            <FilePlus aria-hidden /> Add a file
          </button>
          <button type="button" onClick={() => setDialog("passphrase")}>
            {overview.encrypted ? <Lock aria-hidden /> : <LockOpen aria-hidden />}{" "}
            {overview.encrypted ? "Encrypted" : "Not encrypted"}
          </button>
          <button type="button" onClick={onClose}>
            <LogOut aria-hidden /> Close project
          </button>
        </nav>
      </aside>
      <main className={`screen ${screen}`}>
        {screen === "targets" && <Targets {...props} />}
        {screen === "results" && (
          <Results {...props} filter={filter} setFilter={setFilter} onExport={() => setDialog("export")} />
        )}
        {screen === "review" && <Review {...props} />}
        {screen === "improve" && <Improve {...props} />}
        {!forTarget && ["sample", "totals", "reasons"].includes(screen) && <NoTarget go={go} />}
        {forTarget && screen === "sample" && <Sample {...forTarget} />}
        {forTarget && screen === "totals" && (
          <Totals {...forTarget} question={question} setQuestion={setQuestion} onReport={() => setDialog("report")} />
        )}
        {forTarget && screen === "reasons" && <Reasons {...forTarget} />}
        {screen === "models" && <Models {...props} home={home} />}
      </main>
      {dialog === "export" && <ExportDialog filter={filter} rows={rows} onClose={closeDialog} />}
      {dialog === "report" && <ReportDialog question={question} onClose={closeDialog} />}
      {dialog === "passphrase" && <ChangePassphrase encrypted={overview.encrypted} onClose={closeDialog} />}
    </div>
  );
}
