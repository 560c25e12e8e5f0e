import { join } from 'node:path';
import { expect, test } from 'vitest';
import { anthropicUsage, harEntry } from '../support/agent-logs.js';
import { warmtrace } from '../support/cli.js';
import { scratchFolder } from '../support/recordings.js';
import { claude, MARK, SYSTEM, text, TOOLS } from '../support/traffic.js';
import { writeFiles } from '../support/workspace.js';

const har = (...entries) => JSON.stringify({ log: { version: '1.2', entries } });
const saying = (steps, line, more = {}) => claude(steps, { system: [text(`${SYSTEM}\n${line}`, MARK)], ...more });

async function report(files, ...options) {
  const folder = writeFiles(scratchFolder(), files);
  const run = await warmtrace(folder, ['report', ...options, ...Object.keys(files)]);
  return { ...run, sessions: options.includes('--json') ? JSON.parse(run.stdout).sessions : null };
}

test('the demo shows each fault, and says that it is simulated', async () => {
  const folder = scratchFolder();
  const { status, stdout } = await warmtrace(folder, ['demo', '--no-view', '--dir', join(folder, 'kept')]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/provider is simulated[^]*✓ hit[^]*explore[^]*✗ expired[^]*✗ timestamp[^]*✗ tools reordered/);

  const [{ findings, simulated }] = JSON.parse((await warmtrace(folder, ['report', '--json', 'kept'])).stdout).sessions;
  expect([simulated, findings.map(({ cause }) => cause)]).toEqual([
    true,
    ['volatile-text', 'expired', 'tools-reordered'],
  ]);
});

test('overlapping faults are split by what fixing each alone would save', async () => {
  const entries = [1, 2, 3, 4].map((steps) => {
    const tools = steps < 3 ? TOOLS : TOOLS.toReversed();
    return harEntry(
      5 * steps,
      saying(steps, `Now: 09:00:1${steps}`, { tools }),
      anthropicUsage(0, 2000 + 1000 * steps),
    );
  });
  const [{ findings, turns }] = (await report({ 'run.har': har(...entries) }, '--json')).sessions;
  expect(turns.map(({ cause }) => cause)).toEqual([null, 'volatile-text', 'tools-reordered', 'volatile-text']);
  // Turns 2 and 4 would read 3,000 and 5,000 tokens at $0.30 a million, not write them at $3.75.
  expect(findings.map(({ cause, savesUsd }) => [cause, savesUsd])).toEqual([
    ['volatile-text', expect.closeTo(8000 * 3.45e-6, 4)],
    ['tools-reordered', expect.closeTo(0, 6)],
  ]);
});

test('terminal escapes in a prompt, a model and a file name stay text', async () => {
  const model = 'claude-sonnet-4-6\u001b[2J';
  const entries = ['Be calm.', '\u001b]0;owned\u0007 Be \u202eloud.'].map((line, index) =>
    harEntry(5 * index, saying(index + 1, line, { model }), anthropicUsage(0, 3000 + 1000 * index)),
  );
  const { stdout } = await report({ 'run\u202e.har': har(...entries) });
  expect(stdout).toContain('\\u{1b}]0;owned\\u{7}');
  expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
});

test('two request files are compared, however little they share', async () => {
  const request = (system, content) =>
    JSON.stringify({ model: 'claude-sonnet-4-6', system, messages: [{ role: 'user', content }] });
  const files = {
    'a.json': request('Count stock.', 'How many?'),
    'b.json': request('Write poems.', 'A sonnet, please.'),
  };
  const [{ turns }] = (await report(files, '--json')).sessions;
  expect(turns[1]).toMatchObject({
    parentId: turns[0].id,
    verdict: 'unknown',
    change: { kind: 'system-changed', path: 'system' },
  });
});

test('bad input and bad usage exit with 2 and name the cause', async () => {
  const runs = [
    await report({ 'notes.txt': 'Buy milk.' }),
    await warmtrace(scratchFolder(), ['report', 'gone.har']),
    await warmtrace(scratchFolder(), ['report']),
  ];
  expect(runs.map(({ status, stdout }) => [status, stdout])).toEqual(Array(3).fill([2, '']));
  expect(runs.map(({ stderr }) => stderr)).toEqual(
    [/notes\.txt[^]*HAR/, /gone\.har/, /missing required argument/].map((pattern) => expect.stringMatching(pattern)),
  );
});
