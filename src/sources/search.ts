import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { printable } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { statsOf, unlessUnreadable, walk } from './files/disk.js';
import { probeFile, type Probe } from './files/probe.js';
import { probeRecording, RecordingSource } from './recording-source.js';
import { cannotRead, noSessionsIn, notASession } from './refusal.js';

const PASSED_OVER = /^(node_modules|\.git|\.venv)$/;
const FILES_PER_BATCH = 32;

export interface Hit {
  file: Probe | RecordingSource;
  /** The user named the file, not a folder around it. */
  named: boolean;
}

function identify(path: string): Hit['file'] | null {
  const header = probeRecording(path);
  return header ? new RecordingSource(path, header) : probeFile(path);
}

async function searchFolder(folder: string): Promise<Hit[]> {
  const found: (Hit & { createdAt: number })[] = [];
  for (const [index, path] of walk(folder, Infinity, (name) => !PASSED_OVER.test(name)).files.entries()) {
    if (index % FILES_PER_BATCH === 0) await setImmediate();
    const file = unlessUnreadable(() => identify(path));
    if (file) found.push({ file, named: false, createdAt: statsOf(path)?.birthtimeMs ?? 0 });
  }
  if (found.length === 0) throw noSessionsIn(folder);
  // A session comes before those that were resumed or forked from it, and so keeps its own replies.
  return found.sort((a, b) => a.createdAt - b.createdAt);
}

/** Each file of ours at or beneath the paths, once. A path that gives none is an `InputError`. */
export async function search(paths: readonly string[]): Promise<Hit[]> {
  const found = new Map<string, Hit>();
  const add = (hit: Hit): unknown => found.set(resolve(hit.file.path), hit);
  for (const path of paths) {
    try {
      const stats = statSync(path);
      if (stats.isDirectory()) {
        (await searchFolder(path)).forEach(add);
        continue;
      }
      if (!stats.isFile())
        throw new InputError(`${printable(path)} is a pipe or a device. Save its output to a file first.`);
      const file = identify(path);
      if (!file) throw notASession(path);
      add({ file, named: true });
    } catch (error) {
      throw cannotRead(path, error);
    }
  }
  return [...found.values()];
}
