import { existsSync } from 'node:fs';
import { inputUsdOf } from '../../core/cache/rates.js';
import { readReply } from '../../core/dialects/index.js';
import { dialectOfPath } from '../../core/dialects/endpoints.js';
import { shorten } from '../../core/format.js';
import { messageOf } from '../../core/input-error.js';
import { reasonToStop, type Order } from '../../core/keep-warm/budget.js';
import type { Refusal } from '../../core/keep-warm/prewarm.js';
import type { Recorded } from '../proxy/session-files.js';
import { prewarmOf, sendPrewarm, type HeldTurn } from './held-turn.js';

export interface TurnRef {
  file: string;
  entry: number;
}

/** Named by the turn that it was started from. */
export interface KeepWarmJob extends TurnRef {
  sent: number;
  spentUsd: number;
  nextAt: number | null;
  /** Why it stopped, as a sentence. */
  stopped: string | null;
}

interface Running {
  job: KeepWarmJob;
  order: Order;
  expiresAt: number;
  timer?: NodeJS.Timeout;
}

const MOST_HELD = { turns: 256, bytes: 128 * 2 ** 20 };
const MOST_JOBS_SHOWN = 32;
const NOT_HELD =
  "Keep Warm needs the thread's newest request, as the running recorder forwarded it. This one came another way, or earlier.";

/** Holds each thread's newest request, and sends its pre-warm when an editor has ordered that. */
export class KeepWarm {
  /** Newest first. */
  #held: HeldTurn[] = [];
  readonly #running = new Map<HeldTurn, Running>();
  #jobs: KeepWarmJob[] = [];

  constructor(readonly onChange: () => void) {}

  get jobs(): KeepWarmJob[] {
    return this.#jobs;
  }

  get busy(): boolean {
    return this.#running.size > 0;
  }

  /** Takes a recorded request of the agent's own, in place of the one that it continues. */
  hold(turn: HeldTurn, { entry, continues }: Recorded): void {
    // A file that starts again at entry 0 was deleted.
    this.drop(
      (one) => one.writer === turn.writer && (entry === 0 || one.entries[0] === continues),
      'The thread moved on.',
    );
    let bytes = 0;
    this.#held = [turn, ...this.#held].filter(
      (one, index) =>
        ((bytes += one.body.length) <= MOST_HELD.bytes && index < MOST_HELD.turns) || this.#running.has(one),
    );
  }

  /** Forgets turns and their credentials. */
  drop(isMeant: (turn: HeldTurn) => boolean, reason: string): void {
    for (const turn of this.#held.filter(isMeant)) this.#stop(turn, reason);
    this.#held = this.#held.filter((turn) => !isMeant(turn));
  }

  /** Null if this turn can be kept warm. */
  refusal(ref: TurnRef): Refusal | null {
    const turn = this.#find(ref);
    const prewarm = turn ? prewarmOf(turn) : { refusal: NOT_HELD };
    return 'refusal' in prewarm ? prewarm : null;
  }

  /** The first pre-warm goes at once, so that the user sees it work before walking away. */
  start(ref: TurnRef, order: Order): Refusal | null {
    const turn = this.#find(ref);
    const busy = turn && this.#running.has(turn) ? 'This thread is being kept warm already.' : null;
    const refusal = this.refusal(ref)?.refusal ?? busy ?? reasonToStop(order, 0, 0);
    if (refusal || !turn) return { refusal: refusal! };
    const job = { ...ref, sent: 0, spentUsd: 0, nextAt: Date.now(), stopped: null };
    this.#jobs = [
      job,
      ...this.#jobs.filter((one, index) => !one.stopped || (index < MOST_JOBS_SHOWN && !isSame(one, ref))),
    ];
    const running = { job, order, expiresAt: order.expiresAt };
    this.#running.set(turn, running);
    this.#schedule(turn, running);
    return null;
  }

  stop(ref: TurnRef): void {
    const turn = this.#find(ref);
    if (turn) this.#stop(turn, 'You stopped it.');
  }

  #find({ file, entry }: TurnRef): HeldTurn | undefined {
    return this.#held.find((turn) => turn.writer.file === file && turn.entries.includes(entry));
  }

  #stop(turn: HeldTurn, stopped: string): void {
    const running = this.#running.get(turn);
    if (!running) return;
    clearTimeout(running.timer);
    this.#running.delete(turn);
    Object.assign(running.job, { stopped, nextAt: null });
    this.onChange();
  }

  #schedule(turn: HeldTurn, running: Running): void {
    const next = (reason: string | null): void => {
      // It may have been stopped while its pre-warm was on the way, which is paid for all the same.
      if (this.#running.get(turn) !== running) this.onChange();
      else if (reason) this.#stop(turn, reason);
      else this.#schedule(turn, running);
    };
    running.timer = setTimeout(
      () => void this.#send(turn, running).catch(messageOf).then(next),
      running.job.nextAt! - Date.now(),
    );
    this.onChange();
  }

  /** Returns the reason to stop, if there is one. */
  async #send(turn: HeldTurn, running: Running): Promise<string | null> {
    const { job, order } = running;
    if (!existsSync(turn.lease)) return 'Capture was stopped.';
    if (!existsSync(turn.writer.file)) return 'The session was deleted.';
    if (Date.now() >= running.expiresAt) return 'The lifetime ran out while this computer slept.';
    const body = prewarmOf(turn);
    if ('refusal' in body) return body.refusal;
    const recorded = turn.files.recordIn(turn.writer, await sendPrewarm(turn, body));
    job.sent++;
    if (!recorded) {
      job.spentUsd += order.eachUsd;
      return 'The pre-warm could not be recorded, so its cost is an estimate.';
    }
    const { exchange, entry } = recorded;
    turn.entries.push(entry);
    const { usage, error } = readReply(dialectOfPath(turn.path)!, {
      ...exchange,
      file: job.file,
      entry,
      request: null,
    });
    if (!usage)
      return (
        exchange.problem ??
        `The provider answered with status ${exchange.status}: ${shorten(error ?? 'no counters', 200)}`
      );
    job.spentUsd += inputUsdOf(usage, order.rates) + usage.output * order.rates.output;
    if (usage.output > 0) return 'The provider wrote an answer, so it does not know pre-warms.';
    if (usage.read < order.leastRead) return 'The pre-warm missed the cache and paid to write it again.';
    running.expiresAt = exchange.startedAt + order.ttlMs;
    if (!job.stopped) job.nextAt = exchange.startedAt + order.intervalMs;
    return reasonToStop(order, job.sent, job.spentUsd);
  }
}

const isSame = (a: TurnRef, b: TurnRef): boolean => a.file === b.file && a.entry === b.entry;
