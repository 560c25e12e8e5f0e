import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from '../support/programs.js';

export const CLI = join(root, 'dist/cli.js');

/** Runs Node in a process of its own, with `home` as its home folder. */
export function timedNode(home: string, ...args: string[]) {
  const options = { env: { HOME: home, USERPROFILE: home }, encoding: 'utf8', maxBuffer: 2 ** 30 } as const;
  const start = performance.now();
  const run = spawnSync(process.execPath, ['--require', join(root, 'test/bench/peak-probe.cjs'), ...args], options);
  const seconds = (performance.now() - start) / 1000;
  if (run.status !== 0) throw new Error(run.stderr);
  return { seconds, megabytes: (Number(run.stderr) * 1024) / 1e6, stdout: run.stdout };
}

export const fastestOf = (runs: number, home: string, ...args: string[]) =>
  Array.from({ length: runs }, () => timedNode(home, ...args)).sort((a, b) => a.seconds - b.seconds)[0];
