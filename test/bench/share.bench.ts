import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { exportSession } from '../../src/inspector/export/export-session.js';
import { search } from '../../src/inspector/locate/search.js';
import { textClue } from '../../src/inspector/locate/text-clue.js';
import { openSource } from '../../src/sources/open.js';
import { prose } from '../support/loop.js';
import { scriptedSession } from '../support/scripted-session.js';
import { GITHUB_TOKEN } from '../support/secrets.js';
import { writeFiles } from '../support/workspace.js';
import type { Row } from './row.js';

async function timed(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Returns the time that Node needs to parse the bodies. */
async function recordLoop(file: string, turns: number) {
  const next = scriptedSession(file, { stepBytes: 8000, timestamp: true });
  const edit = (request) => (request.messages[0].content[0].text += ` Use ${GITHUB_TOKEN}`);
  let parseMs = 0;
  for (let turn = 0; turn < turns; turn++) {
    const body = next({ edit, read: 0 });
    parseMs += await timed(() => JSON.parse(body.toString()));
  }
  return parseMs;
}

async function* exportRows(folder: string, turns: number): AsyncGenerator<Row> {
  const file = join(folder, `${turns}.warmtrace`);
  const baseline = { name: 'JSON.parse of the bodies', value: await recordLoop(file, turns) };
  const cases = [
    ['warmtrace', 'secrets'],
    ['warmtrace', 'all'],
    ['html', 'secrets'],
    ['har', 'secrets'],
    ['otlp', 'none'],
  ];
  for (const [format, mask] of cases) {
    const output = join(folder, 'export');
    const value = await timed(() => exportSession(() => openSource(file), { format, mask, output }));
    yield { work: `Export ${turns} turns as ${format}, masking ${mask}`, value, unit: 'ms', baseline };
  }
}

async function locateRow(folder: string, count: number): Promise<Row> {
  const files = Array.from({ length: count }, (_, index) => [
    `p${index % 20}/m${index % 400}/f${index}.ts`,
    prose(6000, index),
  ]);
  const template = (time: string) => `${prose(2000, -5)}\nCurrent time: ${time}\n${prose(2000, -6)}`;
  const root = writeFiles(join(folder, `${count}`), {
    ...Object.fromEntries(files),
    '.gitignore': 'dist/\n*.log\n.env*\n',
    'p7/agent.ts': `const system = \`${template('${now}')}\`;`,
  });
  const readAll = () =>
    readdirSync(root, { recursive: true }).forEach(
      (path) => path.endsWith('.ts') && readFileSync(join(root, path), 'utf8'),
    );
  const baseline = { name: 'reading each file', value: await timed(readAll) };
  const clue = textClue(template('09:02:20'), template('09:02:26'), true);
  const value = await timed(async () => {
    const [{ candidates }] = await search([{ clue, callSite: null }], { roots: [root] });
    if (candidates[0]?.relativePath !== 'p7/agent.ts') throw new Error('Go to source missed the line.');
  });
  return { work: `Go to source in ${count} files of 6 kB, in the prompt's own words`, value, unit: 'ms', baseline };
}

export default async function* measure(): AsyncGenerator<Row> {
  const folder = mkdtempSync(join(tmpdir(), 'warmtrace-bench-'));
  try {
    for (const turns of [40, 400]) yield* exportRows(folder, turns);
    for (const count of [1000, 10_000]) yield await locateRow(folder, count);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
