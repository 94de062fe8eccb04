import { useIsMutating } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";

import { client, commands, failure, refresh, useAction, useAsk, useDroppedFile, useMenu } from "../backend";
import { Import } from "../import/Import";
import { Waiting } from "../parts/controls";
import { Start } from "../start/Start";
import { NoticeBar } from "./NoticeBar";
import { Unlock } from "./Passphrase";
import { Project } from "./Project";
import { Dark, useTheme } from "./theme";

/** A file that is being looked over, for a new project or for the open one. */
interface Importing {
  path: string;
  isNew: boolean;
}

export function App() {
  const home = useAsk("home", []);
  const overview = useAsk("overview", []);
  const job = useAsk("job", [], { every: useIsMutating() > 0 && 500 }).data ?? null;
  const dark = useTheme(home.data?.theme ?? "system");
  const [importing, setImporting] = useState<Importing | null>(null);
  const [locked, setLocked] = useState<string | null>(null);

  const switched = () => {
    setLocked(null);
    setImporting(null);
    void client.resetQueries({ predicate: (query) => !["home", "launchArgument"].includes(String(query.queryKey[0])) });
  };
  const open = useAction((path: string) =>
    commands.openProject(path, "").then(switched, (error: unknown) => {
      if (failure(error).kind !== "locked") throw error;
      setLocked(path);
    }),
  );
  const folder = useAction(commands.chooseFolder, (path) => path && setImporting({ path, isNew: true }));
  const sample = useAction(commands.openSample, switched);
  const close = useAction(commands.closeProject, switched);
  const setTheme = useAction(commands.setTheme);
  const take = (path: string, isNew: boolean) =>
    path.endsWith(".edda") ? open.run(path) : setImporting({ path, isNew });
  const browse = useAction(commands.chooseProject, (path) => path && open.run(path));
  const choose = useAction(async (isNew: boolean) => {
    const path = await commands.chooseData();
    if (path) take(path, isNew);
  });

  useDroppedFile((path) => take(path, !overview.data));
  useMenu((item) => {
    if (item === "new" || item === "add") choose.run(item === "new" || !overview.data);
    else if (item === "open") browse.run();
    else if (item === "folder") folder.run();
    else if (item === "example") sample.run();
    else if (item === "close") close.run();
    else if (item === "light" || item === "dark" || item === "system") setTheme.run(item);
  });

  const argument = useAsk("launchArgument", []).data;
  const launch = useEffectEvent((what: string) => (what === "--sample" ? sample.run() : take(what, true)));
  useEffect(() => {
    if (argument) launch(argument);
  }, [argument]);

  const running = job?.kind;
  useEffect(() => {
    if (running !== "analyse" && running !== "improve") return;
    const names =
      running === "analyse"
        ? (["overview", "count", "page", "shares", "detail"] as const)
        : (["improvePlan", "generated"] as const);
    const timer = setInterval(() => refresh([...names]), 1500);
    return () => clearInterval(timer);
  }, [running]);

  if (!home.data || overview.data === undefined) return <Waiting error={home.error ?? overview.error}>Opening</Waiting>;
  return (
    <Dark value={dark}>
      {importing ? (
        <Import key={importing.path} {...importing} job={job} onCancel={() => setImporting(null)} onDone={switched} />
      ) : overview.data ? (
        <Project
          key={overview.data.path}
          overview={overview.data}
          home={home.data}
          job={job}
          onAddFile={() => choose.run(false)}
          onClose={() => close.run()}
        />
      ) : (
        <Start
          home={home.data}
          job={job}
          onNew={() => choose.run(true)}
          onBrowse={() => browse.run()}
          onOpen={open.run}
          onSample={() => sample.run()}
        />
      )}
      {locked && <Unlock path={locked} onOpened={switched} onClose={() => setLocked(null)} />}
      <NoticeBar home={home.data} />
    </Dark>
  );
}
