import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { planCapture, type Plan } from '../capture/environment/plan.js';
import { isAnnouncedProxy } from '../capture/hook/handover.js';
import type { Environment } from '../capture/proxy/network.js';
import { recorderStatus } from '../capture/recorder/client.js';
import { dialControl } from '../capture/recorder/control.js';
import { savedPort } from '../capture/recorder/launch.js';
import { leaseOf, originalBaseUrl } from '../capture/recorder/route-files.js';
import type { Check, DoctorOptions } from './doctor.js';

type Recorder = Awaited<ReturnType<typeof recorderStatus>>;
type Result = Omit<Check, 'name'>;

const START = 'Run Start Capture in the editor, or start the agent with: warmtrace run -- COMMAND';
const NEW_TERMINAL = 'Open a new terminal in the editor, and start the agent there.';

/** The folder, or the nearest above it, that capture is on for. */
function capturedFolder(folder: string): string | undefined {
  if (existsSync(leaseOf(folder))) return folder;
  return dirname(folder) === folder ? undefined : capturedFolder(dirname(folder));
}

function checkRecorder(recorder: Recorder, captured: string | undefined): Result {
  if (!recorder) {
    if (captured === undefined)
      return { status: 'note', detail: 'Not running. Following logs does not need it.', fix: START };
    return {
      status: 'problem',
      detail: 'Capture is on, but the recorder is not running.',
      fix: 'Run Start Capture again.',
    };
  }
  const running = `Version ${recorder.version}, process ${recorder.pid}`;
  if (captured === undefined)
    return { status: 'note', detail: `${running}. Capture is off for this workspace.`, fix: START };
  const problem = recorder.problems[captured];
  return problem ? { status: 'problem', detail: problem } : { status: 'ok', detail: `${running}. Capture is on.` };
}

async function checkPort(port: number | null | undefined): Promise<Result> {
  if (!port) return { status: 'ok', detail: 'One is chosen when capture first starts.' };
  const holder = await dialControl(port);
  if (holder === 'free') return { status: 'ok', detail: `${port} is free.` };
  if (holder === 'taken') {
    const fix = 'Close the terminals that have its address, which would send it their keys. Then run Start Capture.';
    return { status: 'problem', detail: `Another program has port ${port}.`, fix };
  }
  holder.terminate();
  return { status: 'ok', detail: `${port} is the recorder's.` };
}

/** Names hosts only, since a base URL can hold a credential. */
function checkVariable(redirect: Plan['redirects'][number], env: Environment, recorder: Recorder, on: boolean): Result {
  const value = env[redirect.name]?.trim() ?? '';
  const { origin } = redirect.route;
  if (originalBaseUrl(value) !== value) {
    const { port } = new URL(value);
    if (Number(port) !== recorder?.port) {
      const detail = `Points at port ${port}, where the recorder no longer is. This terminal is stale.`;
      return { status: 'problem', detail, fix: NEW_TERMINAL };
    }
    if (on) return { status: 'ok', detail: `Recorded on its way to ${origin}.` };
    return { status: 'note', detail: `Forwarded to ${origin} but not recorded, since capture is off.` };
  }
  if (isAnnouncedProxy(value)) return { status: 'ok', detail: `Points at a Warmtrace proxy, ${origin}.` };
  const detail = `${value ? `Goes straight to ${origin}` : 'Not set'}, so the proxy does not see it.`;
  if (!on) return { status: 'note', detail };
  return { status: 'problem', detail: `${detail} This terminal is stale, or outside the editor.`, fix: NEW_TERMINAL };
}

function checkHook({ NODE_OPTIONS = '', WARMTRACE_LEASE }: Environment): Result {
  if (!/warmtrace\/hook|hook\.cjs/.test(NODE_OPTIONS)) return { status: 'note', detail: 'Not in NODE_OPTIONS.' };
  if (WARMTRACE_LEASE && !existsSync(WARMTRACE_LEASE)) return { status: 'note', detail: 'Idle, since capture is off.' };
  return { status: 'ok', detail: 'In NODE_OPTIONS, so Node programs are recorded whatever their base URL.' };
}

export async function checkCapture({ workspaces, env, port, staleTerminals = [] }: DoctorOptions): Promise<Check[]> {
  const recorder = await recorderStatus();
  const captured = capturedFolder(workspaces[0] ?? '');
  const { redirects, leftAlone } = await planCapture(env, captured ? [captured, ...workspaces.slice(1)] : workspaces);
  const checks: Check[] = [
    { name: 'Recorder', ...checkRecorder(recorder, captured) },
    { name: 'Port', ...(await checkPort(port || savedPort())) },
    ...redirects.map((one) => ({ name: one.name, ...checkVariable(one, env, recorder, captured !== undefined) })),
    ...leftAlone.map(({ name, reason }): Check => ({ name, status: 'note', detail: `Left alone: ${reason}.` })),
    { name: 'Node hook', ...checkHook(env) },
  ];
  if (staleTerminals.length > 0) {
    const detail = `Opened before capture started: ${staleTerminals.join(', ')}.`;
    checks.push({ name: 'Terminals', status: 'problem', detail, fix: NEW_TERMINAL });
  }
  return checks;
}
