import { BookOpen, FileSpreadsheet, FolderOpen, ShieldCheck } from "lucide-react";

import type { Home, Job } from "../backend";
import { GetModels } from "../models/GetModels";
import { ServerWarning } from "../models/Servers";
import { Button } from "../parts/controls";
import { JobCard } from "../shell/JobCard";
import { fileName } from "../words";

interface Props {
  home: Home;
  job: Job | null;
  onNew: () => void;
  onBrowse: () => void;
  onOpen: (path: string) => void;
  onSample: () => void;
}

export function Start({ home, job, onNew, onBrowse, onOpen, onSample }: Props) {
  return (
    <main className="start">
      <header>
        <h1>Edda</h1>
        <p>Find out where each text stands, and why.</p>
        <ServerWarning servers={home.servers} />
        {home.servers.length === 0 && (
          <p className="muted row">
            <ShieldCheck aria-hidden /> Your texts never leave this computer.
          </p>
        )}
      </header>
      <div className="stack">
        <section className="drop" aria-label="New project">
          <FileSpreadsheet aria-hidden />
          <h2>Drop a file of texts here</h2>
          <p className="muted">Excel, CSV, a survey export, JSON, or a folder of Word, PDF and text files</p>
          <div className="row">
            <Button look="primary" onClick={onNew}>
              Choose a file…
            </Button>
            <Button icon={FolderOpen} onClick={onBrowse}>
              Open a project…
            </Button>
            <Button icon={BookOpen} onClick={onSample}>
              Try the sample
            </Button>
          </div>
        </section>
        {job && <JobCard job={job} />}
        {!job && home.missing.length > 0 && (
          <section className="card stack">
            <h2>First, the models</h2>
            <GetModels home={home} names={home.missing} />
          </section>
        )}
        {home.recent.length > 0 && (
          <section className="card recent">
            <h2>Recent projects</h2>
            {home.recent.map((path) => (
              <button key={path} type="button" onClick={() => onOpen(path)}>
                <strong>{fileName(path).replace(/\.edda$/, "")}</strong>
                <span className="muted small">{path}</span>
              </button>
            ))}
          </section>
        )}
      </div>
    </main>
  );
}
