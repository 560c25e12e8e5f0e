import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listSessions, watchSessions } from '../../src/sources/catalog.js';
import { openSource } from '../../src/sources/open.js';
import { lines, shortClaudeLog, uuid, write } from '../support/agent-logs.js';
import { percentile, type Row } from './row.js';

const SESSIONS = 2000;
const APPENDS = 40;

async function timed(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export default async function* (): AsyncGenerator<Row> {
  const home = mkdtempSync(join(tmpdir(), 'warmtrace-bench-'));
  const options = { env: { HOME: home, USERPROFILE: home }, dir: join(home, 'recordings') };
  const pathOf = (session: number) =>
    join(home, '.claude', 'projects', `project-${session % 20}`, `${uuid(session)}.jsonl`);
  const stops = [];
  try {
    for (let session = 1; session <= SESSIONS; session++) write(pathOf(session), shortClaudeLog(session, 60));
    yield { work: 'List 2,000 logs', value: await timed(() => listSessions(options)), unit: 'ms' };
    yield { work: 'List them again', value: await timed(() => listSessions(options)), unit: 'ms' };

    const source = await openSource(pathOf(1), options);
    let onTurn = () => {};
    let reading = source.read(() => {});
    stops.push(source.watch(() => (reading = reading.then(() => source.read(() => onTurn())))));
    await reading;
    const rows = shortClaudeLog(SESSIONS + 1, APPENDS);
    const delays = [];
    while (rows.length > 0) {
      const turn = new Promise<void>((resolve) => (onTurn = resolve));
      appendFileSync(source.path, lines(rows.splice(0, 2)));
      delays.push(await timed(() => turn));
    }
    yield {
      work: 'A row appended to a log, until it is read, p95',
      value: percentile(delays, 0.95),
      unit: 'ms',
      max: 200,
    };

    stops.push(watchSessions(options, () => {}));
    await sleep(1000);
    const before = process.cpuUsage();
    const ms = await timed(() => sleep(5000));
    const { user, system } = process.cpuUsage(before);
    yield { work: 'Idle CPU, watching the list and one log', value: (user + system) / 10 / ms, unit: '%', max: 1 };
  } finally {
    for (const stop of stops) stop();
    rmSync(home, { recursive: true, force: true });
  }
}
