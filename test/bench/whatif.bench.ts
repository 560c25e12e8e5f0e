// WARMTRACE_BENCH_TRACE names a block-hash trace to time in place of the generated one.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { formatCount, formatTokens } from '../../src/core/format.js';
import { LiveSession } from '../../src/inspector/live-session.js';
import { whatIfCalls } from '../../src/inspector/whatif-calls.js';
import { openSource } from '../../src/sources/open.js';
import { seededRandom } from '../support/loop.js';
import { scriptedSession, stamped } from '../support/scripted-session.js';
import type { Row } from './row.js';
import { CLI, timedNode } from './timed-node.js';

/** As large as Mooncake's conversation trace: 12,031 requests of about 24 blocks, some continuing an earlier one. */
function writeTrace(path: string) {
  const random = seededRandom(6);
  const prompts = [];
  let fresh = 1;
  const rows = Array.from({ length: 12_031 }, (_, index) => {
    const earlier = random() < 0.38 && prompts.at(-1 - Math.floor(random() ** 2 * 3000));
    const added = Array.from({ length: 1 + Math.floor(random() ** 3 * 58) }, () => fresh++);
    const hash_ids = [...(earlier ? earlier.slice(0, -1) : [0]), ...added];
    prompts.push(hash_ids);
    const input_length = 512 * hash_ids.length - Math.floor(random() * 512);
    return JSON.stringify({ timestamp: 3000 * Math.floor(index / 10), input_length, output_length: 340, hash_ids });
  });
  writeFileSync(path, rows.join('\n'));
  return path;
}

function* trace(path: string, name: string, home: string): Generator<Row> {
  for (const engine of ['vllm', 'sglang']) {
    const args = ['whatif', path, '--engine', engine, '--capacity', '3M', '--json'];
    const { seconds, megabytes, stdout } = timedNode(home, CLI, ...args);
    const { requests, promptTokens } = JSON.parse(stdout).totals;
    const work = `whatif --engine ${engine} on ${name} (${formatCount(requests)} requests, ${formatTokens(promptTokens)} tokens)`;
    yield { work: `${work}, with its capacity curves`, value: seconds, unit: 's', max: 2 };
    yield { work: 'its peak memory', value: megabytes, unit: 'MB', max: 500 };
  }
}

/** An expiry every 50 turns, and a clock in the system prompt that ticks every 40. */
async function openSession(file: string, turns: number) {
  const next = scriptedSession(file, { stepBytes: 4000 });
  for (let turn = 0; turn < turns; turn++) {
    const time = new Date(Math.floor(turn / 40) * 1000).toISOString();
    const expires = turn % 50 === 49;
    next({ edit: stamped(time), afterMs: expires ? 400_000 : 6000, read: expires || turn % 40 === 0 ? 0 : undefined });
  }
  const live = new LiveSession(await openSource(file));
  await live.loaded;
  live.cancel();
  return live;
}

function millisecondsOf(work: () => unknown) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

export default async function* (): AsyncGenerator<Row> {
  const root = mkdtempSync(join(tmpdir(), 'warmtrace-bench-'));
  try {
    const named = process.env.WARMTRACE_BENCH_TRACE;
    yield* trace(named ?? writeTrace(join(root, 'trace.jsonl')), named ? basename(named) : 'a generated trace', root);

    const live = await openSession(join(root, 'session.warmtrace'), 1000);
    const calls = whatIfCalls(live);
    const size = `1,000 turns growing to ${formatTokens(live.session.turns.at(-1).tokens)} tokens`;
    const policies = millisecondsOf(() => calls.whatIf('gpt-5.6-sol'));
    yield { work: `All policies and another model, first run, on ${size}`, value: policies, unit: 'ms', max: 500 };
    const { initial } = calls.whatIfChoices().engine;
    const engines = millisecondsOf(() => calls.whatIfEngine(initial));
    yield { work: 'Engines, capacity curves and prefix tree, on the same', value: engines, unit: 'ms', max: 500 };
  } finally {
    rmSync(root, { recursive: true });
  }
}
