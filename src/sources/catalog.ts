import { realpathSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { recordingsDir } from '../recording/folder.js';
import { newest, statsOf, unlessUnreadable, walk, type Tree } from './files/disk.js';
import { probeFile, probeTitle, type Probe } from './files/probe.js';
import { watchPaths } from './files/watch.js';
import type { Client, Format } from './format.js';
import { CLIENTS } from './formats.js';
import { recordingsIn, type RecordingSource } from './recording-source.js';
import { isInside, isSameRun, ranIn } from './same-run.js';

export interface CatalogOptions {
  /** Only the sessions that ran in or beneath these folders. Without it, all. */
  workspaces?: readonly string[];
  /** The recordings folder. */
  dir?: string;
  /** Where the clients' home-folder variables are read. */
  env?: NodeJS.ProcessEnv;
}

export interface SessionListing {
  /** For `openSource`. Of a run that is both logged and recorded, the log. */
  path: string;
  /** Holds captured text. */
  title: string;
  format: string;
  modifiedAt: number;
  bytes: number;
  /** Our own files among the session's, which alone may be deleted. */
  recordings: string[];
  simulated: boolean;
}

const BATCH_MS = 10;
const WATCH_SETTLE_MS = 300;
const WATCHED_FOLDERS = 48;

/** What each log's ends showed, so that listing again reads only the logs that have changed. */
const logs = new Map<string, { probe: Probe | null; size: number; titledAt?: number }>();
const recordings = new Map<string, RecordingSource>();

/** Where each client keeps its logs, whether or not it is installed. */
export function logFolders(env = process.env): { format: string; folder: string }[] {
  return CLIENTS.map((client) => ({ format: client.name, folder: folderOf(client, env) }));
}

function folderOf(client: Client, env = process.env): string {
  const home = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
  return resolve(client.folder(env, home).replace(/^~(?=$|[\\/])/, () => home));
}

function treeOf(client: Client, env?: NodeJS.ProcessEnv, workspaces?: readonly string[]): Tree {
  return walk(folderOf(client, env), client.depth, (name, level) => client.enters?.(name, level, workspaces) ?? true);
}

/** An agent logs the real path of a workspace that was opened through a link. */
function spellings(workspaces?: readonly string[]): string[] | undefined {
  return workspaces?.flatMap((path) => [resolve(path), ...(statsOf(path) ? [realpathSync.native(path)] : [])]);
}

/** The log at `path`, if it is a session's main one and `wanted` takes its workspace. */
function describeLog(path: string, stats: Stats, wanted: (workspace?: string) => boolean): Probe | null {
  let log = logs.get(path);
  if (!log || stats.size < log.size || (!log.probe && stats.size !== log.size)) {
    logs.set(path, (log = { probe: probeFile(path), size: stats.size }));
  }
  const { probe } = log;
  if (!probe || probe.summary.threadId || (probe.summary.workspace && !wanted(probe.summary.workspace))) return null;
  if (log.titledAt !== stats.size) probeTitle(probe, stats.size);
  log.size = log.titledAt = stats.size;
  return wanted(probe.summary.workspace) ? probe : null;
}

async function logsOf(client: Format & Client, options: CatalogOptions): Promise<[Probe, Stats][]> {
  const workspaces = spellings(options.workspaces);
  const wanted = (logged?: string): boolean => workspaces?.some((folder) => ranIn(client, logged, folder)) ?? true;
  const found: [Probe, Stats][] = [];
  let pauseAt = performance.now() + BATCH_MS;
  for (const path of treeOf(client, options.env, workspaces).files.filter((file) => /\.jsonl?$/.test(file))) {
    const stats = statsOf(path);
    const probe = stats && unlessUnreadable(() => describeLog(path, stats, wanted));
    if (probe?.format.name === client.name) found.push([probe, stats!]);
    if (performance.now() < pauseAt) continue;
    await setImmediate();
    pauseAt = performance.now() + BATCH_MS;
  }
  return found;
}

/** Recordings and agents' logs, newest first. Only the ends of a file are read. */
export async function listSessions(options: CatalogOptions = {}): Promise<SessionListing[]> {
  const listings: SessionListing[] = [];
  const runs = new Map<Probe, SessionListing>();
  const add = (path: string, title: string, format: string, simulated: boolean): SessionListing => {
    listings.push({ path, title, format, modifiedAt: 0, bytes: 0, recordings: [], simulated });
    return listings.at(-1)!;
  };
  const include = (listing: SessionListing, stats: Stats): void => {
    listing.modifiedAt = Math.max(listing.modifiedAt, stats.mtimeMs);
    listing.bytes += stats.size;
  };
  for (const client of CLIENTS) {
    for (const [log, stats] of await logsOf(client, options)) {
      runs.set(log, add(log.path, log.summary.title ?? basename(log.path), client.name, false));
      include(runs.get(log)!, stats);
    }
  }
  const workspaces = spellings(options.workspaces);
  const listedLogs = [...runs.keys()];
  for (const { path, title, format, simulated, header } of recordingsIn(recordingsDir(options.dir), recordings)) {
    const { workspace } = header;
    const log = listedLogs.find((one) => isSameRun(one, header));
    const stats = statsOf(path);
    // A recording that names no workspace may be anyone's.
    const wanted = !workspaces || !workspace || workspaces.some((folder) => isInside(workspace, folder));
    if (!stats || !(wanted || log)) continue;
    const listing = log ? runs.get(log)! : add(path, title, format, simulated);
    listing.recordings.push(path);
    listing.simulated ||= simulated;
    include(listing, stats);
  }
  return listings.sort((a, b) => b.modifiedAt - a.modifiedAt);
}

/** Calls back when `listSessions` may give another answer, also for a client that is not installed yet. */
export function watchSessions(options: CatalogOptions, onChange: () => void): () => void {
  const places = (): Tree => {
    const folders = CLIENTS.flatMap((client) => {
      const [root, ...inside] = treeOf(client, options.env, spellings(options.workspaces)).folders;
      // New logs go to recent folders, or to new ones inside their parents.
      const recent = newest(inside, WATCHED_FOLDERS);
      return [root!, ...inside.filter((folder) => recent.some((one) => one.startsWith(folder)))];
    });
    return { files: [], folders: [recordingsDir(options.dir), ...folders] };
  };
  return watchPaths(places, onChange, WATCH_SETTLE_MS);
}
