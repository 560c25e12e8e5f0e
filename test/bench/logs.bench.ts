import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { formatBytes, formatCount } from '../../src/core/format.js';
import { write } from '../support/agent-logs.js';
import { writeHar, writeSession, type SessionOptions } from './log-corpus.js';
import type { Row } from './row.js';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

const PEAK = `process.on('exit', () => process.stderr.write(String(process.resourceUsage().maxRSS)));`;
const PARSE_LINES = `
  const { readFileSync } = require('node:fs');
  for (const file of process.argv.slice(1)) {
    for (const line of readFileSync(file, 'utf8').split('\\n')) if (line) JSON.parse(line);
  }`;

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
const sizeOf = (files: string[]) => formatBytes(files.reduce((sum, file) => sum + statSync(file).size, 0));

export default async function* (): AsyncGenerator<Row> {
  const root = mkdtempSync(join(tmpdir(), 'warmtrace-bench-'));
  const peak = write(join(root, 'peak.cjs'), PEAK);
  const data = join(root, 'data');

  function node(...args: string[]) {
    const start = performance.now();
    const env = { HOME: root, USERPROFILE: root };
    const run = spawnSync(process.execPath, ['--require', peak, ...args], {
      env,
      encoding: 'utf8',
      maxBuffer: 2 ** 30,
    });
    if (run.status !== 0) throw new Error(run.stderr);
    return { seconds: (performance.now() - start) / 1000, megabytes: (Number(run.stderr) * 1024) / 1e6 };
  }
  const bestOf = (runs: number, ...args: string[]) =>
    Array.from({ length: runs }, () => node(...args)).sort((a, b) => a.seconds - b.seconds)[0];

  function* folder(kind: string, sessions: number, options: SessionOptions): Generator<Row> {
    for (let session = 1; session <= sessions; session++) writeSession(data, session, 200, options);
    const files = filesIn(data);
    const work = `report on ${kind} (${sizeOf(files)}, ${formatCount(200 * sessions)} requests)`;
    const baseline = { name: 'JSON.parse of each line', value: bestOf(2, '-e', PARSE_LINES, ...files).seconds };
    const { seconds, megabytes } = bestOf(2, CLI, 'report', data);
    yield { work, value: seconds, unit: 's', baseline, maxRatio: 1 };
    yield { work: `${work}: peak memory`, value: megabytes, unit: 'MB', max: 200 };
    rmSync(data, { recursive: true });
  }

  function* oneFile(kind: string, file: string): Generator<Row> {
    const work = `report on one ${kind} (${sizeOf([file])})`;
    const { seconds, megabytes } = node(CLI, 'report', file);
    yield { work, value: seconds, unit: 's' };
    yield { work: `${work}: peak memory`, value: megabytes, unit: 'MB' };
    rmSync(data, { recursive: true });
  }

  try {
    yield* folder('logs of counters, with multi-byte text', 250, {});
    yield* folder('logs of counters, all ASCII', 250, { ascii: true });
    yield* folder('logs whose requests are rebuilt', 50, { rebuildable: true });
    yield* oneFile('log of 20,000 requests', writeSession(data, 1, 20_000, { resultBytes: 24_000 }));
    yield* oneFile('HAR of 352 requests', writeHar(join(data, 'loop.har'), 352));
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
