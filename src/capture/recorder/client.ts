import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { BirpcReturn } from 'birpc';
import type { WebSocket } from 'ws';
import { version } from '../../../package.json';
import { InputError, messageOf } from '../../core/input-error.js';
import type { Refusal } from '../../core/keep-warm/prewarm.js';
import { quoteKeepWarm, type Quote } from '../../core/keep-warm/quote.js';
import type { Clock } from '../../core/turn.js';
import { planCapture, variablesOf, type LeftAlone, type Plan, type Redirect } from '../environment/plan.js';
import { installFile } from '../hook/install.js';
import type { Environment } from '../proxy/network.js';
import { loopbackUrl } from '../proxy/server.js';
import { dialControl, rpcOver, signed, type EditorCalls, type RecorderCalls, type RecorderStatus } from './control.js';
import type { KeepWarmJob, TurnRef } from './keep-warm.js';
import { buildOf, reachRecorder, savedPort } from './launch.js';
import { leaseOf, replaceFile, saveRegistration, type Registration } from './route-files.js';

export interface CaptureOptions {
  workspaces: string[];
  dir: string;
  /** What a new terminal would have without us. */
  env: Environment;
  /** Path of the built recorder. */
  recorderScript: string;
  /** Left out, one is chosen and kept. */
  port?: number | null;
  onChange?: (state: CaptureState) => void;
}

export interface CaptureState {
  port: number | null;
  /** The variables for terminals. Empty whenever the port is not known to be ours. */
  set: Record<string, string>;
  leftAlone: LeftAlone[];
  /** What the user should be told, as a sentence. */
  problem: string | null;
  keepingWarm: KeepWarmJob[];
}

interface Line {
  socket: WebSocket;
  rpc: BirpcReturn<RecorderCalls, EditorCalls>;
}

const RECORDER_FILE = 'recorder.cjs';
const RETRY_MS = 5000;
/** A restart that takes longer than this may have found a stranger on the port. */
const GRACE_MS = 1000;

const refOf = ({ file, entry }: TurnRef): TurnRef => ({ file, entry });

async function runningRecorder(): Promise<(Line & { port: number }) | null> {
  const port = savedPort();
  const socket = port && (await dialControl(port));
  if (!socket || typeof socket === 'string') return null;
  return { port, socket, rpc: rpcOver<RecorderCalls, EditorCalls>(socket, { statusChanged() {} }) };
}

/** Null where this user's recorder is not running. Starts nothing. */
export async function recorderStatus(): Promise<(RecorderStatus & { port: number }) | null> {
  const line = await runningRecorder();
  try {
    return line && { ...(await line.rpc.status()), port: line.port };
  } finally {
    line?.socket.terminate();
  }
}

/** Ends the recorder, and with it every terminal's way to its provider. A window that is capturing starts it again. */
export async function quitRecorder(force = true): Promise<boolean> {
  const line = await runningRecorder();
  if (!line) return false;
  const closed = once(line.socket, 'close');
  const agreed = await line.rpc.quit(force);
  if (!agreed) line.socket.terminate();
  await closed;
  return agreed;
}

/** After an update the old recorder serves on until it has been idle for a while. */
async function replaceOlderRecorder(script: string): Promise<void> {
  const running = await recorderStatus();
  const isNewer = running && running.version.localeCompare(version, 'en', { numeric: true }) > 0;
  if (running && !isNewer && running.build !== buildOf(script)) await quitRecorder(false);
}

/** One window's hold on the recorder. While it lasts, a recorder that dies is started again on its port. */
export class Capture {
  /** The recorder and the hook record only while this file exists. */
  readonly lease: string;
  readonly #workspace: string;
  readonly #options: CaptureOptions;
  readonly #plan: Plan;
  readonly #script: string;
  readonly #detached = new AbortController();
  #line: Line | null = null;
  #lastPort: number | null = null;
  #state: CaptureState;

  private constructor(options: CaptureOptions, plan: Plan, script: string) {
    [this.#options, this.#plan, this.#script] = [options, plan, script];
    this.#workspace = options.workspaces[0] ?? '';
    this.lease = leaseOf(this.#workspace);
    this.#state = { port: null, set: {}, leftAlone: plan.leftAlone, problem: null, keepingWarm: [] };
  }

  static async start(options: CaptureOptions): Promise<Capture> {
    const plan = await planCapture(options.env, options.workspaces);
    const script = installFile(options.recorderScript, RECORDER_FILE);
    await replaceOlderRecorder(script);
    const capture = new Capture(options, plan, script);
    capture.#registrations().forEach(saveRegistration);
    await capture.#connect();
    replaceFile(capture.lease, '');
    return capture;
  }

  get state(): CaptureState {
    return this.#state;
  }

  /** Stops recording. Terminals that have the variables still reach their providers. */
  stop(): void {
    rmSync(this.lease, { force: true });
    void this.#line?.rpc.release.asEvent(this.lease);
    this.detach();
  }

  /** The price of keeping a thread warm, or why that cannot be done. Sends nothing. */
  async quoteKeepWarm(clock: Clock): Promise<Quote | Refusal> {
    const quote = quoteKeepWarm(clock, Date.now());
    return 'refusal' in quote ? quote : ((await this.#rpc.keepWarmRefusal(refOf(clock.turn))) ?? quote);
  }

  /** Spends the user's money, so only at their word. Throws an InputError where it is refused. */
  async keepWarm(clock: Clock, plan: { repeat: boolean; capUsd: number }): Promise<void> {
    const quote = quoteKeepWarm(clock, Date.now());
    const refused = 'refusal' in quote ? quote : await this.#rpc.keepWarm(refOf(clock.turn), { ...quote, ...plan });
    if (refused) throw new InputError(refused.refusal);
  }

  async stopKeepWarm(turn: TurnRef): Promise<void> {
    await this.#rpc.stopKeepWarm(refOf(turn));
  }

  get #rpc(): Line['rpc'] {
    if (!this.#line) throw new InputError('The recorder is not running.');
    return this.#line.rpc;
  }

  /** Lets go, as a closing window does. Recording goes on. */
  detach(): void {
    this.#detached.abort();
    this.#line?.socket.close();
  }

  /** Signed, so that no other user of this machine can guess a route. */
  #idOf({ route }: Redirect): string {
    return `wt-${signed('route', this.#workspace, route.origin, route.addsVersion).slice(0, 16)}`;
  }

  #registrations(): Registration[] {
    const place = { dir: this.#options.dir, workspace: this.#workspace };
    return this.#plan.redirects.map((redirect) => ({ ...redirect.route, id: this.#idOf(redirect), ...place }));
  }

  async #connect(): Promise<void> {
    const { port, socket } = await reachRecorder(this.#script, this.#options.port);
    const rpc = rpcOver<RecorderCalls, EditorCalls>(socket, {
      statusChanged: (status) => this.#update(this.#shown(status)),
    });
    const [, status] = await Promise.all([rpc.register(this.#registrations()), rpc.status()]);
    if (this.#detached.signal.aborted) return socket.terminate();
    this.#line = { socket, rpc };
    socket.on('close', () => void this.#reconnect());
    const set = variablesOf(
      this.#plan,
      this.#options.env,
      (redirect) => `${loopbackUrl(port)}/${this.#idOf(redirect)}`,
    );
    const moved = this.#lastPort !== null && this.#lastPort !== port;
    const problem = `Another program took port ${this.#lastPort}. Close the terminals that were opened before now: they would send it their keys.`;
    this.#lastPort = port;
    this.#update({ port, set, ...this.#shown(status), ...(moved && { problem }) });
  }

  async #reconnect(): Promise<void> {
    this.#line = null;
    const lost = { nextAt: null, stopped: 'The recorder was restarted, and no longer has the credential.' };
    this.#update({ keepingWarm: this.#state.keepingWarm.map((job) => (job.stopped ? job : { ...job, ...lost })) });
    const { signal } = this.#detached;
    while (!signal.aborted && !this.#line) {
      void setTimeout(GRACE_MS, null, { ref: false }).then(() => this.#line ?? this.#update({ port: null, set: {} }));
      try {
        await this.#connect();
      } catch (error) {
        this.#update({ port: null, set: {}, problem: messageOf(error) });
        await setTimeout(RETRY_MS, null, { ref: false });
      }
    }
  }

  #shown(status: RecorderStatus): Partial<CaptureState> {
    return { problem: status.problems[this.#workspace] ?? null, keepingWarm: status.jobs };
  }

  #update(change: Partial<CaptureState>): void {
    const next = { ...this.#state, ...change };
    if (this.#detached.signal.aborted || JSON.stringify(next) === JSON.stringify(this.#state)) return;
    this.#state = next;
    this.#options.onChange?.(next);
  }
}
