import { readdirSync } from 'node:fs';
import { constants } from 'node:os';
import { basename, join } from 'node:path';
import spawn from 'cross-spawn';
import { InputError } from '../core/input-error.js';
import { RECORDING_EXTENSION } from '../recording/folder.js';
import { readHeader } from '../recording/reader.js';
import { builtFile } from './built-file.js';
import { OFFLINE_VARIABLES, planCapture, planOffline, variablesOf, type Redirect } from './environment/plan.js';
import { quietly } from './hook/handover.js';
import { hookEnvironment, installHook } from './hook/install.js';
import type { Environment } from './proxy/network.js';
import { upstreamPath } from './proxy/route.js';
import { serveProxy, type ProxyServer } from './proxy/server.js';
import { SessionFiles } from './proxy/session-files.js';
import { Upstream } from './proxy/upstream.js';

export interface RunOptions {
  /** The program and its arguments. */
  command: string[];
  dir: string;
  /** With false, only what follows the base-URL variables is recorded. */
  hook?: boolean;
  /** A loopback provider that answers in place of every real one, with dummy keys. */
  offline?: string;
  env?: Environment;
  /** Keeps our standard output free for a report. */
  stdoutToStderr?: boolean;
  /** What the user should know, as sentences. */
  onNotice: (notice: string) => void;
}

export interface RunResult {
  /** As a shell reports it: 128 plus the number of a fatal signal. */
  status: number;
  /** Complete, oldest first. */
  files: string[];
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** The program and its script. Other arguments may be secrets. */
function titleOf([program, ...args]: string[]): string {
  const script = args.find((arg) => /^[^\s=-][^\s=]*\.(?:[cm]?[jt]s|py|rb|sh)$/.test(arg));
  return [program!, ...(script ? [script] : [])].map((path) => basename(path)).join(' ');
}

function recordingsIn(dir: string): string[] {
  const names = quietly(() => readdirSync(dir)) ?? [];
  return names.filter((name) => name.endsWith(RECORDING_EXTENSION)).map((name) => join(dir, name));
}

async function exitStatusOf([program, ...args]: string[], stdout: number, env: Environment): Promise<number> {
  const child = spawn(program!, args, { stdio: [0, stdout, 2], env });
  // The proxy must outlive the command, so we only pass signals on. A terminal sends Ctrl+C to both of us.
  const passOn = (signal: NodeJS.Signals): unknown =>
    (signal === 'SIGINT' && process.stdin.isTTY) || child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, passOn);
  try {
    return await new Promise((resolve, reject) => {
      child.on('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal!]));
      child.on('error', ({ code }: NodeJS.ErrnoException) =>
        reject(new InputError(`Cannot run ${program}: ${code === 'ENOENT' ? 'no such command' : code}.`)),
      );
    });
  } finally {
    for (const signal of SIGNALS) process.off(signal, passOn);
  }
}

/** Runs a command in this terminal, with its model calls recorded. */
export async function runCaptured(options: RunOptions): Promise<RunResult> {
  const { command, dir, offline, env = process.env, onNotice } = options;
  const [title, workspace] = [titleOf(command), process.cwd()];
  const plan = offline ? planOffline(offline) : await planCapture(env, [workspace]);
  for (const { name, reason } of plan.leftAlone) {
    // Few runs have to do with Gemini, and it is left alone in most.
    if (!name.includes('GEMINI') || env.GEMINI_API_KEY || /gemini/i.test(title))
      onNotice(`${name} is left alone: ${reason}.`);
  }
  if (/^claude\b/.test(title)) {
    onNotice(
      'Claude Code caches a little differently behind a base URL. Its own log shows it undisturbed: warmtrace view',
    );
  }
  const earlier = new Set(recordingsIn(dir));
  const onProblem = (problem: string | null): void => onNotice(problem ?? 'Recording again.');
  const files = new SessionFiles({ dir, title, workspace, oneRun: true, onProblem });
  const record = files.record.bind(files);
  // A port for each variable, so that a base URL keeps its path for clients that replace or inspect it.
  const servers = new Map<Redirect, ProxyServer>();
  const upstreams: Upstream[] = [];
  let status: number;
  try {
    for (const redirect of plan.redirects) {
      const { route } = redirect;
      const upstream = new Upstream(route.origin, route.network);
      upstreams.push(upstream);
      servers.set(
        redirect,
        await serveProxy(0, { targetOf: (path) => ({ upstream, path: upstreamPath(route, path), record }) }),
      );
    }
    // Where the state folder cannot be written, the build's own copy lasts long enough for one run.
    const hook = options.hook !== false && (quietly(() => installHook(builtFile('hook.cjs'))) ?? builtFile('hook.cjs'));
    status = await exitStatusOf(command, options.stdoutToStderr ? 2 : 1, {
      ...env,
      ...(offline && OFFLINE_VARIABLES),
      ...variablesOf(plan, env, (redirect) => servers.get(redirect)!.url),
      ...(hook && hookEnvironment({ hook, dir, workspace, title, env })),
    });
  } finally {
    await Promise.all([...servers.values()].map((server) => server.close()));
    for (const upstream of upstreams) upstream.close();
    files.close();
  }
  // The hook writes files of its own, and other runs may share the folder.
  const isOurs = (file: string): boolean => {
    const header = quietly(() => readHeader(file));
    return header?.title === title && header.workspace === workspace;
  };
  return {
    status,
    files: recordingsIn(dir)
      .filter((file) => !earlier.has(file) && isOurs(file))
      .sort(),
  };
}
