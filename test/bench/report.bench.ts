// `warmtrace report` on recordings, start-up included.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatBytes, formatCount } from '../../src/core/format.js';
import { scriptedSession } from '../support/scripted-session.js';
import type { Row } from './row.js';
import { CLI, fastestOf } from './timed-node.js';

/** Returns the bytes on the wire, and the seconds that parsing them takes. */
function record(file: string, turns: number, options, parse = false) {
  const next = scriptedSession(file, options);
  let [bytes, parseMs] = [0, 0];
  for (let turn = 0; turn < turns; turn++) {
    const body = next(options.timestamp || turn > options.window ? { read: 0 } : {});
    bytes += body.length;
    const text = parse ? body.toString() : 'null';
    const start = performance.now();
    JSON.parse(text);
    parseMs += performance.now() - start;
  }
  return { bytes, parseSeconds: parseMs / 1000 };
}

export default async function* (): AsyncGenerator<Row> {
  const home = mkdtempSync(join(tmpdir(), 'warmtrace-bench-'));
  const report = (name: string) => fastestOf(3, home, CLI, 'report', join(home, name));

  function* tenfold(what: string, count: number, write: (name: string, count: number) => void): Generator<Row> {
    const [small, large] = [count, 10 * count].map((size) => {
      write(`${size} ${what}`, size);
      return report(`${size} ${what}`);
    });
    const work = `report on ${formatCount(10 * count)} ${what}`;
    const tenth = (value: number) => ({ baseline: { name: 'a tenth of them', value }, maxRatio: 10 });
    yield { work, value: large.seconds, unit: 's', ...tenth(small.seconds) };
    yield { work: 'its peak memory', value: large.megabytes, unit: 'MB', ...tenth(small.megabytes) };
  }

  try {
    record(join(home, 'small'), 10, {});
    yield { work: 'report on 10 turns', value: report('small').seconds, unit: 's' };
    for (const [kind, timestamp] of [
      ['healthy', false],
      ['with a timestamp', true],
    ] as const) {
      const { bytes, parseSeconds } = record(join(home, kind), 1000, { stepBytes: 3650, timestamp }, true);
      const { seconds, megabytes } = report(kind);
      const work = `report on 1,000 turns growing to 4 MB, ${kind} (${formatBytes(bytes)} on the wire)`;
      yield {
        work,
        value: seconds,
        unit: 's',
        baseline: { name: 'JSON.parse of the bodies', value: parseSeconds },
        maxRatio: 0.25,
      };
      yield { work: 'its peak memory', value: megabytes, unit: 'MB', max: 300 };
    }
    yield* tenfold('turns with a sliding window', 2000, (name, turns) =>
      record(join(home, name), turns, { stepBytes: 500, window: 50 }),
    );
    yield* tenfold('turns that only append', 500, (name, turns) => record(join(home, name), turns, { stepBytes: 200 }));
    yield* tenfold('sessions of 50 turns', 40, (name, sessions) => {
      mkdirSync(join(home, name));
      for (let seed = 0; seed < sessions; seed++) record(join(home, name, `${seed}.warmtrace`), 50, { seed });
    });
  } finally {
    rmSync(home, { recursive: true });
  }
}
