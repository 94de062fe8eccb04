import { Download, FolderInput } from "lucide-react";
import type { ReactNode } from "react";

import { commands, type Home, useAction } from "../backend";
import { Button } from "../parts/controls";
import { announce } from "../shell/notices";
import { megabytes } from "../words";

export const useAddModels = () =>
  useAction(commands.addModels, (names) => names && announce(`Added ${names.join(", ")}.`));
export const useFetchModels = () =>
  useAction(commands.fetchModels, () => announce("The download is complete and verified."));

interface Props {
  home: Home;
  names: string[];
  onStart?: () => void;
  children?: ReactNode;
}

/** Says what some models are for, and offers both ways to get them. */
export function GetModels({ home, names, onStart, children }: Props) {
  const [fetch, add] = [useFetchModels(), useAddModels()];
  const models = home.models.filter((model) => names.includes(model.name));
  const start = (action: () => void) => () => {
    action();
    onStart?.();
  };
  return (
    <>
      <ul className="needed">
        {models.map((model) => (
          <li key={model.name}>
            <strong>{model.name}</strong>
            <span>{model.about}</span>
            <span className="muted">{megabytes(model.downloadMb ?? 0)}</span>
          </li>
        ))}
      </ul>
      <p className="muted">
        Models come from huggingface.co, and nothing of yours is sent there. Without a network, take them from a folder.
      </p>
      <div className="row">
        <Button look="primary" icon={Download} onClick={start(() => fetch.run(names))}>
          Download {megabytes(models.reduce((total, model) => total + (model.downloadMb ?? 0), 0))}
        </Button>
        <Button icon={FolderInput} onClick={start(() => add.run(true))}>
          Take from a folder…
        </Button>
        {children}
      </div>
    </>
  );
}
