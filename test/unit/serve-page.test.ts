import { join } from 'node:path';
import { createBirpc } from 'birpc';
import { expect, onTestFinished, test } from 'vitest';
import { LiveSession } from '../../src/inspector/live-session.js';
import { servePage } from '../../src/inspector/page/serve.js';
import { openSource } from '../../src/sources/open.js';
import { scratchFolder } from '../support/recordings.js';
import { scriptedSession, writeStory } from '../support/scripted-session.js';

const scratchFile = () => join(scratchFolder(), 'session.warmtrace');

async function follow(file: string) {
  const live = new LiveSession(await openSource(file));
  onTestFinished(() => live.close());
  return live;
}

async function serveStory(actions = {}) {
  const file = scratchFile();
  writeStory(file);
  const live = await follow(file);
  await live.loaded;
  const { port1, port2 } = new MessageChannel();
  const channel = (port) => ({
    post: (message) => port.postMessage(message),
    on: (listener) => port.on('message', listener),
  });
  const served = servePage(live, channel(port1), actions);
  onTestFinished(() => (served.close(), port1.close()));
  const shown = [];
  const page = { update() {}, findings() {}, show: (target) => shown.push(target) };
  const host = createBirpc(page, { ...channel(port2), serialize: JSON.stringify, deserialize: JSON.parse });
  return { served, host, shown, live };
}

test('a page is offered only what its host can do, and hears why an action failed', async () => {
  const { host, live } = await serveStory({
    locate: ({ path }) => `${path} in agent.ts`,
    keepWarm: () => Promise.reject(new Error('Not through the proxy.')),
    doctor: undefined,
  });
  expect(await host.ready()).toEqual(['analyse', 'locate', 'keepWarm']);
  expect(await host.locate(live.findings()[0].key)).toBe('system[0].text in agent.ts');
  await expect(host.keepWarm(0)).rejects.toEqual({ message: 'Not through the proxy.' });
  await expect(host.details(40, null, 2)).rejects.toEqual({ message: 'That turn is no longer in the session.' });
});

test('a target waits for the page, and is not shown again after a reload', async () => {
  const { served, host, shown } = await serveStory();
  served.show({ turn: 11 });
  await host.ready();
  await expect.poll(() => shown).toEqual([{ turn: 11 }]);
  await host.blocks(0);
  await host.ready();
  await host.blocks(0);
  expect(shown).toHaveLength(1);
});

test('a page may compare only with a session that its host named, and the earlier one is before', async () => {
  const { served, host } = await serveStory();
  const later = scratchFile();
  scriptedSession(later, { title: 'fixed.ts', start: Date.UTC(2027, 5, 1) })();
  await expect(host.compare(later, false)).rejects.toMatchObject({ message: expect.stringContaining('list') });
  served.show({ compareWith: later });
  expect(await host.compare(later, false)).toMatchObject({ beforeTitle: 'agent.ts', afterTitle: 'fixed.ts' });
  expect(await host.compare(later, true)).toMatchObject({ beforeTitle: 'fixed.ts', afterTitle: 'agent.ts' });
});

test('where two bodies part is the same against the parent and against any other turn', async () => {
  const { host, live } = await serveStory();
  for (const [turn, base] of [
    [5, 4],
    [5, 1],
    [20, 19],
    [31, 30],
    [30, 31],
    [39, 0],
  ]) {
    const [a, b] = [base, turn].map((index) => live.session.turns[index].body.slice());
    const expected = a.equals(b) ? null : a.findIndex((byte, offset) => byte !== b[offset]);
    expect((await host.details(turn, base, 2)).firstDifference).toBe(expected);
  }
});

test('cancelling keeps the turns read so far', async () => {
  const file = scratchFile();
  writeStory(file);
  const source = await openSource(file);
  // The first read waits, so that the listener is there before any turn.
  const read = source.read.bind(source);
  source.read = (...args) => Promise.resolve().then(() => read(...args));
  const live = new LiveSession(source);
  live.onChange(() => live.cancel());
  await live.loaded;
  expect([live.status.state, live.session.turns.length]).toEqual(['cancelled', 1]);
});
