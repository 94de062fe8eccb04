/** The only folder that knows of Tauri. The rest of the page reads with `useAsk` and acts with `useAction`. */

import { keepPreviousData, MutationCache, QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import { listen, TauriEvent } from "@tauri-apps/api/event";
import { useEffect, useEffectEvent } from "react";

import { notify } from "../shell/notices";
import { commands, type Error as Failure, events } from "./bindings";

export type * from "./bindings";
export { commands };

type Commands = typeof commands;
type Name = keyof Commands;
type Answer<N extends Name> = Awaited<ReturnType<Commands[N]>>;

/** Answers that take real work, and that depend on little but their arguments. */
const SETTLED: Name[] = ["preview", "check", "evidence", "tryPair", "reviewQueue", "device", "launchArgument", "pair"];

export function failure(error: unknown): Failure {
  if (typeof error === "object" && error !== null && "kind" in error) return error as Failure;
  return { kind: "internal", detail: String(error) };
}

export const client = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: "always", staleTime: Infinity, gcTime: 20_000 },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onError: (error) => notify(failure(error)),
    onSettled: () => refresh(),
  }),
});

/** Asks again for what is on the screen: everything that an action can change, or only `names`. */
export function refresh(names?: Name[]) {
  const wanted = (name: Name) => (names ? names.includes(name) : !SETTLED.includes(name));
  void client.invalidateQueries({ predicate: (query) => wanted(query.queryKey[0] as Name) }, { cancelRefetch: !names });
}

export function question<N extends Name>(name: N, args: Parameters<Commands[N]>, version?: unknown) {
  const command = commands[name] as (...args: unknown[]) => Promise<Answer<N>>;
  return { queryKey: [name, args, version], queryFn: () => command(...args) };
}

interface AskOptions {
  enabled?: boolean;
  /** Goes on showing the last answer while a new one is on its way. */
  smooth?: boolean;
  /** Something else that the answer depends on. */
  version?: unknown;
  every?: number | false;
}

export function useAsk<N extends Name>(name: N, args: Parameters<Commands[N]>, options: AskOptions = {}) {
  return useQuery({
    ...question(name, args, options.version),
    enabled: options.enabled ?? true,
    refetchInterval: options.every ?? false,
    refetchIntervalInBackground: true,
    ...(options.smooth && { placeholderData: keepPreviousData }),
  });
}

/** A failure becomes a notice, and whatever the outcome the screen is refreshed. */
export function useAction<Args extends unknown[], T>(act: (...args: Args) => Promise<T>, then?: (outcome: T) => void) {
  const mutation = useMutation({ mutationFn: (args: Args) => act(...args), onSuccess: (outcome) => then?.(outcome) });
  return { run: (...args: Args) => mutation.mutate(args), busy: mutation.isPending, outcome: mutation.data };
}

export function useMenu(choose: (item: string) => void) {
  const chosen = useEffectEvent(choose);
  useEffect(() => stopper(events.chosen.listen((event) => chosen(event.payload))), []);
}

/** A file that is dropped on the window, or that the system asks Edda to open. */
export function useDroppedFile(take: (path: string) => void) {
  const dropped = useEffectEvent((paths: string[]) => paths[0] && take(paths[0]));
  useEffect(
    () => stopper(listen<{ paths: string[] }>(TauriEvent.DRAG_DROP, (event) => dropped(event.payload.paths))),
    [],
  );
  useEffect(() => stopper(events.opened.listen((event) => dropped([event.payload]))), []);
}

function stopper(listening: Promise<() => void>) {
  return () => void listening.then((stop) => stop());
}
