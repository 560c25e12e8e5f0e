import { basename } from 'node:path';
import type { Exchange } from '../core/exchange.js';
import { InputError } from '../core/input-error.js';
import { RECORDING_EXTENSION } from '../recording/folder.js';
import { isRecording, readHeader, RecordingReader, type RecordingHeader } from '../recording/reader.js';
import { readRange, statsOf, walk } from './files/disk.js';
import type { Probe } from './files/probe.js';
import { watchPaths } from './files/watch.js';
import { isSameRun } from './same-run.js';
import type { ReadOptions, Source } from './source.js';

/** Null for a file of another kind. The header is empty where it is damaged or not yet written. */
export function probeRecording(path: string): Partial<RecordingHeader> | null {
  return isRecording(readRange(path, 0, 64)) ? (readHeader(path) ?? {}) : null;
}

export class RecordingSource implements Source {
  readonly format = 'Warmtrace recording';
  readonly #reader: RecordingReader;

  constructor(
    readonly path: string,
    private readonly probed: Partial<RecordingHeader>,
  ) {
    this.#reader = new RecordingReader(path);
  }

  get header(): Partial<RecordingHeader> {
    return this.#reader.header ?? this.probed;
  }

  get title(): string {
    return this.header.title ?? basename(this.path);
  }

  get simulated(): boolean {
    return this.header.simulated ?? false;
  }

  get notices(): string[] {
    return this.#reader.notices;
  }

  read(onExchange: (exchange: Exchange) => void, options?: ReadOptions): Promise<void> {
    return this.#reader.read(onExchange, options);
  }

  watch(onChange: () => void): () => void {
    return watchPaths(() => ({ files: [this.path], folders: [] }), onChange);
  }
}

/** The recordings in a folder whose header can be read. A header never changes, so `known` keeps those seen before. */
export function recordingsIn(dir: string, known = new Map<string, RecordingSource>()): RecordingSource[] {
  const open = (path: string): RecordingSource | undefined => {
    try {
      const header = probeRecording(path);
      const source = header ? new RecordingSource(path, header) : undefined;
      if (header?.createdAt) known.set(path, source!);
      return source;
    } catch (error) {
      // One of a newer version is still listed, and says so when it is opened.
      return error instanceof InputError ? new RecordingSource(path, {}) : undefined;
    }
  };
  const paths = walk(dir, 0).files.filter((path) => path.endsWith(RECORDING_EXTENSION));
  return paths.flatMap((path) => known.get(path) ?? open(path) ?? []);
}

/** Gives the same sources each time, and any that have appeared since. */
export function recordingsOfRun(dir: string, log: Probe): () => RecordingSource[] {
  const known = new Map<string, RecordingSource>();
  const joined = new Set<RecordingSource>();
  return () => {
    for (const recording of recordingsIn(dir, known)) if (isSameRun(log, recording.header)) joined.add(recording);
    return [...joined].filter(({ path }) => statsOf(path));
  };
}
