import { join } from 'node:path';
import { hookEnvironment, hookOption, installHook } from '../../capture/hook/install.js';
import { Capture, type CaptureState } from '../../capture/recorder/client.js';
import { formatUsd, plural } from '../../core/format.js';
import { InputError } from '../../core/input-error.js';
import type { Clock, Turn } from '../../core/turn.js';
import type { Remote } from '../protocol.js';
import type { CaptureRequest, EditorCalls, Variables } from './api.js';
import type { Scope } from './session-catalog.js';

type Job = CaptureState['keepingWarm'][number];
type Quote = Awaited<ReturnType<Capture['quoteKeepWarm']>>;

const NEEDS_CAPTURE = 'Keep Warm works on requests that pass through the recorder, while capture is on.';

const isOf = (job: Job, turn: Pick<Turn, 'file' | 'entry'>): boolean =>
  job.file === turn.file && job.entry === turn.entry;

function variablesOf(
  state: CaptureState,
  claimed: Record<string, string>,
  hook?: Parameters<typeof hookEnvironment>[0],
): Variables {
  const taken = Object.keys(state.set).filter((name) => Object.hasOwn(claimed, name) && !/^no_proxy$/i.test(name));
  const set = Object.entries({ ...state.set, ...(hook && hookEnvironment(hook)) });
  return {
    set: Object.fromEntries(set.filter(([name, value]) => value && name !== 'NODE_OPTIONS' && !taken.includes(name))),
    nodeOptions: hook ? hookOption(hook.hook) : '',
    leftAlone: [...state.leftAlone, ...taken.map((name) => ({ name, reason: `${claimed[name]} sets it` }))],
  };
}

/** This window's capture: the variables that its terminals get, and the threads that it keeps warm. */
export class Capturing {
  #capture: Capture | undefined;
  #told: CaptureState | undefined;

  constructor(
    private readonly editor: Remote<EditorCalls>,
    private readonly onJobs: () => void,
  ) {}

  /** Called again, it plans anew and leaves running agents undisturbed. */
  async start({ workspaces, dir }: Scope, { env, claimed, port, nodeHook, dist }: CaptureRequest): Promise<void> {
    const hook = nodeHook && installHook(join(dist, 'hook.cjs'));
    const report = async (): Promise<void> => {
      if (!this.#capture) return;
      const { state, lease } = this.#capture;
      this.#tell(state);
      const forHook = hook ? { hook, dir, workspace: workspaces[0], lease, env } : undefined;
      await this.editor.variablesChanged(variablesOf(state, claimed, forHook));
    };
    const recorderScript = join(dist, 'recorder.cjs');
    const next = await Capture.start({ workspaces, dir, env, port, recorderScript, onChange: () => void report() });
    // Another first folder has another lease, and the old one must not go on recording.
    if (this.#capture?.lease === next.lease) this.#capture.detach();
    else this.#capture?.stop();
    this.#capture = next;
    await report();
  }

  stop(): void {
    this.#capture?.stop();
    this.#capture = this.#told = undefined;
    this.onJobs();
  }

  /** The running job on a thread. It names the turn that it began from, which pre-warms have followed since. */
  jobOn({ thread }: Clock, turns: readonly Turn[]): Job | undefined {
    return this.#capture?.state.keepingWarm.find(
      (job) => !job.stopped && turns.findLast((turn) => isOf(job, turn))?.thread === thread,
    );
  }

  async quote(clock: Clock): Promise<Quote & { turn: number }> {
    const quote = (await this.#capture?.quoteKeepWarm(clock)) ?? { refusal: NEEDS_CAPTURE };
    return { ...quote, turn: clock.turn.index };
  }

  async keepWarm(clock: Clock, plan: { repeat: boolean; capUsd: number }): Promise<void> {
    if (!this.#capture) throw new InputError(NEEDS_CAPTURE);
    await this.#capture.keepWarm(clock, plan);
  }

  async stopKeepWarm(clock: Clock, turns: readonly Turn[]): Promise<void> {
    const job = this.jobOn(clock, turns);
    if (job) await this.#capture?.stopKeepWarm(job);
  }

  #tell(state: CaptureState): void {
    const last = this.#told;
    this.#told = state;
    if (state.problem && state.problem !== last?.problem) void this.editor.warn(state.problem);
    for (const job of state.keepingWarm) {
      if (!job.stopped || !last || last.keepingWarm.some((one) => isOf(one, job) && one.stopped)) continue;
      void this.editor.inform(
        `Keep Warm sent ${plural(job.sent, 'pre-warm')} for ${formatUsd(job.spentUsd)}. ${job.stopped}`,
      );
    }
    this.onJobs();
  }
}
