import { Cpu, Download, FileInput, FolderInput, FolderOutput } from "lucide-react";
import { useState } from "react";

import { commands, type Home, type ModelInfo, useAction, useAsk } from "../backend";
import { Button, Heading, Waiting } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { announce } from "../shell/notices";
import type { ScreenProps } from "../shell/Project";
import { counted, megabytes } from "../words";
import { Classifiers } from "./Classifiers";
import { useAddModels, useFetchModels } from "./GetModels";
import { Servers } from "./Servers";

const KINDS = { encoder: "Reader", llm: "Writer", embedder: "Helper" };

export function Models({ overview, job, home }: ScreenProps & { home: Home }) {
  const add = useAddModels();
  const bundle = useAction(
    commands.bundleModels,
    (names) => names && announce(`Copied and verified ${names.join(", ")}.`),
  );
  const device = useAsk("device", [], { smooth: true, version: job === null });
  return (
    <>
      <Heading
        title="Models"
        about={
          home.servers.length > 0
            ? "The writer runs on your servers."
            : "Everything runs on this computer. Only a download uses the network."
        }
      />
      <Classifiers overview={overview} busy={job !== null} />
      <section className="card stack">
        <div className="row apart">
          <h2>Language models</h2>
          <div className="row">
            <Button icon={FolderOutput} disabled={job !== null} onClick={() => bundle.run()}>
              Copy for another computer…
            </Button>
            <Button icon={FolderInput} disabled={job !== null} onClick={() => add.run(true)}>
              Add a folder…
            </Button>
            <Button icon={FileInput} disabled={job !== null} onClick={() => add.run(false)}>
              Add a model file…
            </Button>
          </div>
        </div>
        {device.data ? (
          <p className="muted row">
            <Cpu aria-hidden />
            This computer has {counted(device.data.computer.cores, "core")} and {device.data.computer.memoryGb} GB of
            memory. The classifier runs on {device.data.classifier}
            {home.servers.length > 0
              ? "."
              : `, and the writer on ${device.data.gpu ?? "the processor"}. ${device.data.reason ?? ""}`}
          </p>
        ) : (
          <Waiting error={device.error}>Looking at this computer</Waiting>
        )}
        <ul className="list">
          {home.models.map((model) => (
            <Model key={model.name} model={model} inUse={model.name === home.llm} busy={job !== null} />
          ))}
        </ul>
      </section>
      <Servers servers={home.servers} busy={job !== null} />
    </>
  );
}

function Model({ model, inUse, busy }: { model: ModelInfo; inUse: boolean; busy: boolean }) {
  const fetch = useFetchModels();
  const verify = useAction(commands.verifyModel, () => announce(`Every byte of ${model.name} is as it was installed.`));
  const remove = useAction(commands.removeModel);
  const choose = useAction(commands.useLlm);
  const [removing, setRemoving] = useState(false);
  const installed = model.installedMb !== null;
  const untried = !model.measured && model.downloadMb !== null;
  return (
    <li aria-label={model.name}>
      <div>
        <div className="row">
          <strong>{model.name}</strong>
          <span className="tag">{KINDS[model.kind]}</span>
          {model.recommended && <span className="tag good">Recommended for this computer</span>}
          {installed && inUse && <span className="tag good">In use</span>}
        </div>
        <p className="muted small">
          {model.about} {untried && "Edda's makers have not run it."} {model.licence && `Licence: ${model.licence}.`}
        </p>
      </div>
      <span className="muted">{megabytes(model.installedMb ?? model.downloadMb ?? 0)}</span>
      {installed && model.kind === "llm" && !inUse && <Button onClick={() => choose.run(model.name)}>Use</Button>}
      {installed ? (
        <>
          <Button disabled={busy} onClick={() => verify.run(model.name)}>
            Verify
          </Button>
          <Button disabled={busy} onClick={() => setRemoving(true)}>
            Remove
          </Button>
        </>
      ) : (
        <Button icon={Download} disabled={busy} onClick={() => fetch.run([model.name])}>
          Download
        </Button>
      )}
      {removing && (
        <Dialog title={`Remove ${model.name}?`} onClose={() => setRemoving(false)}>
          <p>Your projects keep their results. To use the model again, you will have to download or add it again.</p>
          <div className="row">
            <Button onClick={() => setRemoving(false)}>Keep it</Button>
            <Button
              look="primary"
              onClick={() => {
                setRemoving(false);
                remove.run(model.name);
              }}
            >
              Remove it
            </Button>
          </div>
        </Dialog>
      )}
    </li>
  );
}
