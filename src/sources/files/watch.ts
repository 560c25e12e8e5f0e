import { unwatchFile, watch, watchFile, type FSWatcher } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { statsOf } from './disk.js';

const SETTLE_MS = 20;
/** Network and container mounts send no events, so each file is also looked at now and then. */
const SAFETY_LOOK_MS = 2000;

export interface Watched {
  /** Tell of any write to these. */
  files: readonly string[];
  /** Tell of any change directly inside these. */
  folders: readonly string[];
}

/** Per path that exists: which names in it matter, or null for all. */
function planOf({ files, folders }: Watched): Map<string, Set<string> | null> {
  const plan = new Map<string, Set<string> | null>();
  const awaitName = (path: string): void => {
    const parent = dirname(path);
    if (parent !== path && !statsOf(parent)) return awaitName(parent);
    if (plan.get(parent) !== null) plan.set(parent, (plan.get(parent) ?? new Set<string>()).add(basename(path)));
  };
  // A file is watched itself, since macOS reports no write to a folder's watcher while the writer keeps it open.
  for (const path of files) awaitName(resolve(path));
  for (const path of [...files, ...folders].map((one) => resolve(one))) {
    if (statsOf(path)) plan.set(path, null);
    else awaitName(path);
  }
  return plan;
}

/**
 * Watches paths that may not exist yet, and may be replaced. `list` is asked again whenever something comes or goes.
 * Events are gathered for `settleMs`. Returns the way to stop.
 */
export function watchPaths(list: () => Watched, onChange: () => void, settleMs = SETTLE_MS): () => void {
  let watchers: FSWatcher[] = [];
  let looked: readonly string[] = [];
  let timer: NodeJS.Timeout | undefined;
  let moved = false;

  const changed = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      if (moved) arm();
      onChange();
    }, settleMs);
  };
  const disarm = (): void => {
    for (const watcher of watchers) watcher.close();
    for (const file of looked) unwatchFile(file, changed);
  };
  const open = ([path, names]: [string, Set<string> | null]): FSWatcher[] => {
    try {
      const watcher = watch(path, (event, name) => {
        if (names && name && !names.has(name)) return;
        moved ||= event === 'rename';
        changed();
      });
      return [watcher.on('error', changed)];
    } catch {
      // Gone again, or the system is out of watches. The slow look still covers the files.
      return [];
    }
  };
  const arm = (): void => {
    const watched = list();
    const plan = planOf(watched);
    const opened = [...plan].flatMap(open);
    disarm();
    [watchers, looked] = [opened, watched.files];
    for (const file of looked) watchFile(file, { interval: SAFETY_LOOK_MS }, changed);
    // What appeared between the listing and the watching sent no event.
    moved = [...planOf(list()).keys()].some((path) => !plan.has(path));
    if (moved) changed();
  };

  arm();
  return () => {
    clearTimeout(timer);
    disarm();
  };
}
