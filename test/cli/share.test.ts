import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shortClaudeLog, write } from '../support/agent-logs.js';
import { warmtrace } from '../support/cli.js';
import { scratchFolder } from '../support/recordings.js';
import { scriptedSession, stamped, writeStory } from '../support/scripted-session.js';

test('export takes its format from the extension, and refuses what it cannot write', async () => {
  const folder = scratchFolder();
  writeStory(join(folder, 'a.warmtrace'));
  const run = (...args: string[]) => warmtrace(folder, ['export', 'a.warmtrace', ...args]);
  expect(await run('-o', 'a.har')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Wrote 40 turns to a.har'),
  });
  for (const [output, message] of [
    ['a.txt', '--format'],
    ['a.warmtrace', 'part of the session'],
    ['no/a.har', 'no folder'],
  ]) {
    expect(await run('-o', output)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  }
  expect(readdirSync(folder).sort()).toEqual(['a.har', 'a.warmtrace']);
});

test('compare tells findings that are gone, new and left, and where the runs part', async () => {
  const folder = scratchFolder();
  const expiry = { afterMs: 400_000, read: 0 };
  const before = scriptedSession(join(folder, 'before.warmtrace'));
  const [opening] = ['01', '02', '03'].map((second) => before({ edit: stamped(`09:00:${second}`), read: 0 }));
  before({ ...expiry, edit: stamped('09:00:03') });
  const edit = stamped('09:10:00');
  const reordered = (request) => (edit(request), request.tools.reverse());
  [{ edit }, { edit }, { edit }, { edit }, { ...expiry, edit }, { edit: reordered, read: 0 }].forEach(
    scriptedSession(join(folder, 'after.warmtrace')),
  );

  const args = ['compare', 'before.warmtrace', 'after.warmtrace'];
  const comparison = JSON.parse((await warmtrace(folder, [...args, '--json'])).stdout);
  expect(comparison.findings.map(({ state, cause }) => `${state} ${cause}`)).toEqual([
    'new tools-reordered',
    'remains expired',
    'gone volatile-text',
  ]);
  expect(comparison).toMatchObject({ before: { turns: 4, misses: 3, readShare: 0 }, after: { turns: 6, misses: 2 } });
  expect(comparison.parting.change).toMatchObject({ kind: 'volatile-text', offset: opening.indexOf('09:00:01') + 3 });
  const { stdout } = await warmtrace(folder, args);
  expect(stdout).toMatch(/Read from cache +0% +\d\d% +\+\d\d points, better/);
  expect(stdout).toMatch(/- Current time: 09:00:01\n +\+ Current time: 09:10:00/);
});

test('sessions lists the disk used, and deletes recordings but never a log', async () => {
  const folder = scratchFolder();
  const recording = join(folder, 'kept', 'a.warmtrace');
  writeStory(recording);
  const log = write(join(folder, '.claude/projects/-code-shop/log.jsonl'), shortClaudeLog(1, 2));
  const disguised = write(join(folder, 'log.warmtrace'), shortClaudeLog(1, 2));
  const run = (...args: string[]) => warmtrace(folder, ['sessions', ...args, '--dir', 'kept']);

  const listed = JSON.parse((await run('--all', '--json')).stdout);
  expect(listed).toMatchObject({ recordings: 1, bytes: statSync(recording).size });
  expect(listed.sessions.map(({ title }) => title).sort()).toEqual(['Fix the cart', 'agent.ts']);
  for (const other of [log, disguised, 'kept', 'missing'])
    expect((await run('delete', 'a.warmtrace', other)).status).toBe(2);
  expect([recording, log, disguised].map(existsSync)).toEqual([true, true, true]);
  expect((await run('delete', 'a.warmtrace')).status).toBe(0);
  expect((await run()).stdout).toContain('0 recordings');
});
