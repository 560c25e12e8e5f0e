import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatBytes, formatCount } from '../../src/core/format.js';
import { writeHar, writeSession, type SessionOptions } from './log-corpus.js';
import type { Row } from './row.js';
import { CLI, fastestOf, timedNode } from './timed-node.js';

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
  const data = join(root, 'data');

  function* folder(kind: string, sessions: number, options: SessionOptions): Generator<Row> {
    for (let session = 1; session <= sessions; session++) writeSession(data, session, 200, options);
    const files = filesIn(data);
    const work = `report on ${kind} (${sizeOf(files)}, ${formatCount(200 * sessions)} requests)`;
    const baseline = {
      name: 'JSON.parse of each line',
      value: fastestOf(3, root, '-e', PARSE_LINES, ...files).seconds,
    };
    const { seconds, megabytes } = fastestOf(3, root, CLI, 'report', data);
    yield { work, value: seconds, unit: 's', baseline, maxRatio: 1 };
    yield { work: `${work}: peak memory`, value: megabytes, unit: 'MB', max: 200 };
    rmSync(data, { recursive: true });
  }

  function* oneFile(kind: string, file: string): Generator<Row> {
    const work = `report on one ${kind} (${sizeOf([file])})`;
    const { seconds, megabytes } = timedNode(root, CLI, 'report', file);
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
