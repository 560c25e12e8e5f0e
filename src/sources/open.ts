import { basename, dirname } from 'node:path';
import { plural, printable } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { recordingsDir } from '../recording/folder.js';
import { CombinedSource } from './combined-source.js';
import { FileSource } from './file-source.js';
import { probeAgain, type Probe } from './files/probe.js';
import { rawBodies } from './imports/raw-bodies.js';
import { requestBodies } from './imports/request-bodies.js';
import { recordingsOfRun, RecordingSource } from './recording-source.js';
import { isSameRun } from './same-run.js';
import { search, type Hit } from './search.js';
import type { Source } from './source.js';

export interface OpenOptions {
  /** The recordings folder, in which to look for recordings of the run that a log describes. */
  dir?: string;
}

/** The files of one session. */
interface Group {
  main: Hit;
  threads: Probe[];
  recordings: RecordingSource[];
  /** More files of one request each. */
  requests: Probe[];
}

const isLoneRequest = (probe: Probe): boolean => probe.format === requestBodies && probe.single;

function grouped(hits: Hit[]): Group[] {
  const groups = new Map<Hit, Group>();
  /** By a session's or a thread's id. Copies of a log in several folders share one. */
  const runs = new Map<string | undefined, Group[]>();
  const logs: [Probe, Group][] = [];
  const folders = new Map<string, Group>();
  const begin = (main: Hit): Group => groups.set(main, { main, threads: [], recordings: [], requests: [] }).get(main)!;
  const know = (id: string | undefined, group: Group): unknown => id && runs.set(id, [...(runs.get(id) ?? []), group]);
  const runOf = (id: string | undefined, path: string): Group | undefined =>
    runs.get(id)?.find(({ main }) => path.startsWith(dirname(main.file.path))) ?? runs.get(id)?.[0];

  for (const hit of hits) {
    const { file } = hit;
    if (file instanceof RecordingSource || file.summary.threadId || isLoneRequest(file)) continue;
    know(file.summary.sessionId, begin(hit));
    logs.push([file, groups.get(hit)!]);
    if (file.format === rawBodies) folders.set(dirname(file.path), groups.get(hit)!);
  }
  for (const hit of hits.filter((one) => !groups.has(one))) {
    const { file } = hit;
    if (file instanceof RecordingSource) {
      const run = logs.find(([log]) => isSameRun(log, file.header))?.[1];
      if (!run?.recordings.push(file)) begin(hit);
    } else if (file.summary.threadId) {
      const run = runOf(file.summary.sessionId, file.path);
      run?.threads.push(file);
      know(file.summary.threadId, run ?? begin(hit));
    } else {
      const place = hit.named ? '' : dirname(file.path);
      if (!folders.get(place)?.requests.push(file)) folders.set(place, begin(hit));
    }
  }
  return hits.flatMap((hit) => groups.get(hit) ?? []);
}

function requestFiles(probes: Probe[], named: boolean): Source {
  const inOrder =
    named || probes.some(({ path }) => path.endsWith('.request.json'))
      ? probes
      : probes.toSorted((a, b) => a.path.localeCompare(b.path, 'en', { numeric: true }));
  const names = inOrder.map(({ path }) => basename(path));
  const title = names.length === 2 ? names.join(' and ') : plural(names.length, 'request file');
  const open = (): { others(): Source[] } => {
    const sources = inOrder.map(
      (probe, index) => new FileSource(probe, { followsPrevious: index === 1 && names.length === 2 }),
    );
    return { others: () => sources };
  };
  return new CombinedSource(open, { path: named ? inOrder[0]!.path : dirname(inOrder[0]!.path), title });
}

function sourceOf(group: Group, countedIn: Map<string, string>, dir?: string): Source {
  const { file, named } = group.main;
  if (file instanceof RecordingSource) return file;
  if (isLoneRequest(file) && group.requests.length > 0) return requestFiles([file, ...group.requests], named);
  // The sub-agents of a log that was named may lie outside all that was searched.
  let opened = 0;
  const log = (): Source =>
    opened++ === 0
      ? new FileSource(file, { threads: named ? undefined : group.threads, countedIn })
      : new FileSource(probeAgain(file), { countedIn });
  const { sessionId, threadId } = file.summary;
  if (dir && sessionId && !threadId) {
    return new CombinedSource(() => ({ log: log(), others: recordingsOfRun(dir, file), folder: dir }));
  }
  if (group.recordings.length === 0) return log();
  return new CombinedSource(() => {
    const recordings = group.recordings.map(({ path, header }) => new RecordingSource(path, header));
    return { log: log(), others: () => recordings };
  });
}

/** Every session at or beneath the paths. A log, its sub-agents' logs and the recordings of its run are one. */
export async function* findSources(paths: readonly string[]): AsyncGenerator<Source> {
  const countedIn = new Map<string, string>();
  for (const group of grouped(await search(paths))) yield sourceOf(group, countedIn);
}

/** The session in a file, or the only one in a folder. A log brings its sub-agents and the recordings of its run. */
export async function openSource(path: string, options: OpenOptions = {}): Promise<Source> {
  const [group, ...more] = grouped(await search([path]));
  if (more.length > 0)
    throw new InputError(`${printable(path)} holds ${more.length + 1} sessions. Name one of its files.`);
  return sourceOf(group!, new Map(), group!.recordings.length === 0 ? recordingsDir(options.dir) : undefined);
}

/** Two request files as a session of two turns. */
export async function openPair(before: string, after: string): Promise<Source> {
  const probeOf = async (path: string): Promise<Probe> => {
    const [{ file, named }] = (await search([path])) as [Hit];
    if (named && !(file instanceof RecordingSource) && isLoneRequest(file)) return file;
    throw new InputError(`${printable(path)} is not a file of one request body. Compare it as a session instead.`);
  };
  return requestFiles([await probeOf(before), await probeOf(after)], true);
}
