import { basename } from 'node:path';
import type { Duplex } from 'node:stream';
import { messageOf } from '../../core/input-error.js';
import { recycle } from '../../recording/chunks.js';
import type { RecordingHeader } from '../../recording/format.js';
import { clientOf, sessionIdOf } from '../../recording/redact.js';
import { fromWire, type WireExchange } from '../../recording/wire.js';
import { newRecordingPath, RecordingWriter, type Appended, type NewExchange } from '../../recording/writer.js';
import type { Caller } from './target.js';

export interface SessionFilesOptions extends Pick<RecordingHeader, 'title' | 'workspace'> {
  dir: string;
  /** All that no session header sets apart is one run. */
  oneRun?: boolean;
  /** A new file has its first exchange. */
  onRecording?: (file: string) => void;
  /** Writing began to fail, or with null works again. */
  onProblem?: (problem: string | null) => void;
}

export interface Recorded extends Appended {
  writer: RecordingWriter;
  exchange: NewExchange;
}

interface Run {
  writer: RecordingWriter;
  /** Its session header or process, if it has one. */
  key: string | undefined;
  userAgent: string | undefined;
  /** The connection and the end of its last exchange. */
  socket: Duplex;
  endedAt: number;
}

/** How soon after a reply a sub-agent starts. Without a connection still open, its process may have ended. */
const MOMENT_MS = { connected: 10_000, disconnected: 1000 };
const MOST_RUNS = 256;
const MOST_SEARCHED = 16;
const MOST_HELD_BYTES = 128 * 2 ** 20;

function titleOf({ callSite, requestHeaders }: NewExchange): string | undefined {
  return callSite ? basename(callSite.file) : clientOf(requestHeaders);
}

/** Sorts a proxy's exchanges into one file for each run of an agent, without parsing them. */
export class SessionFiles {
  /** The one that was active last comes first. */
  #runs: Run[] = [];
  readonly #runBySocket = new WeakMap<Duplex, Run>();
  #problem: string | null = null;

  constructor(readonly options: SessionFilesOptions) {}

  /** Never throws: null says that the exchange is lost, and `onProblem` why. */
  record(wire: WireExchange, caller: Caller): Recorded | null {
    return this.#guarded(() => {
      const exchange = fromWire(wire);
      const run = this.#runOf(exchange, caller);
      this.#runBySocket.set(caller.socket, run);
      [run.socket, run.endedAt] = [caller.socket, Date.now()];
      this.#moveToFront(run);
      return this.#append(run.writer, exchange);
    });
  }

  /** Adds to a file that an earlier exchange went to. */
  recordIn(writer: RecordingWriter, wire: WireExchange): Recorded | null {
    return this.#guarded(() => this.#append(writer, fromWire(wire)));
  }

  close(): void {
    for (const run of this.#runs.splice(0)) this.#guarded(() => run.writer.close());
  }

  #append(writer: RecordingWriter, exchange: NewExchange): Recorded {
    const appended = writer.append(exchange);
    if (appended.released) recycle(appended.released);
    if (appended.entry === 0) this.options.onRecording?.(writer.file);
    this.#report(null);
    return { ...appended, writer, exchange };
  }

  #runOf(exchange: NewExchange, { socket, processId }: Caller): Run {
    const { dir, oneRun, workspace, title = titleOf(exchange) } = this.options;
    const key = sessionIdOf(exchange.requestHeaders) ?? (oneRun ? 'run' : processId);
    const userAgent = exchange.requestHeaders['user-agent'];
    const known = key ? this.#runs.find((run) => run.key === key) : this.#likelyRun(exchange, socket, userAgent);
    if (known) return known;
    const writer = new RecordingWriter(newRecordingPath(dir), { title, workspace });
    return { writer, key, userAgent, socket, endedAt: 0 };
  }

  #likelyRun({ request, startedAt }: NewExchange, socket: Duplex, userAgent: string | undefined): Run | undefined {
    const anonymous = this.#runs.filter((run) => !run.key).slice(0, MOST_SEARCHED);
    const justActive = (run: Run): boolean =>
      run.userAgent === userAgent &&
      startedAt - run.endedAt < MOMENT_MS[run.socket.destroyed ? 'disconnected' : 'connected'];
    const connected = this.#runBySocket.get(socket);
    if (connected) return connected;
    const active = anonymous.find(justActive);
    if (!request || (active && anonymous.length === 1)) return active;
    return anonymous.find((run) => run.writer.isContinuedBy(request)) ?? active;
  }

  #moveToFront(newest: Run): void {
    this.#runs = [newest, ...this.#runs.filter((run) => run !== newest)];
    let held = 0;
    for (const run of this.#runs) {
      if ((held += run.writer.heldBytes) > MOST_HELD_BYTES && run !== newest) run.writer.forget();
    }
    for (const run of this.#runs.splice(MOST_RUNS)) this.#guarded(() => run.writer.close());
  }

  #guarded<Result>(write: () => Result): Result | null {
    try {
      return write();
    } catch (error) {
      // The code alone, since the message names a file and would differ from run to run.
      const cause = (error as NodeJS.ErrnoException).syscall ? messageOf(error).split(',')[0] : messageOf(error);
      this.#report(`Requests are forwarded but not recorded: writing to ${this.options.dir} failed (${cause}).`);
      return null;
    }
  }

  #report(problem: string | null): void {
    if (problem !== this.#problem) this.options.onProblem?.((this.#problem = problem));
  }
}
