import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import manifest from '../../package.json';
import { PROVIDER_IDS } from '../../src/core/settings.js';
import { byUrgency, deservesWarning, isLive, mattersMost } from '../../src/extension/countdown.js';
import { inert } from '../../src/extension/inert.js';
import { launchEnvironment } from '../../src/extension/launch-environment.js';
import { statusText, threadTooltip } from '../../src/extension/wording.js';
import { indentJson } from '../../src/inspector/worker/request-text.js';

describe('the manifest', () => {
  const { contributes } = manifest;
  const source = readdirSync('src/extension')
    .map((name) => readFileSync(`src/extension/${name}`, 'utf8'))
    .join('\n');
  const all = (text: string, pattern: RegExp) =>
    [...new Set([...text.matchAll(pattern)].map((match) => match[1]))].sort();
  const declared = JSON.stringify(contributes);

  test('names only commands that exist in its menus and links', () => {
    const known = [...contributes.commands.map(({ command }) => command), 'warmtrace.watch.focus'];
    expect(known).toEqual(expect.arrayContaining(all(declared, /command(?::|":")(warmtrace\.[\w.]+)/gi)));
    expect([...known, 'warmtrace.openDiff']).toEqual(
      expect.arrayContaining(all(source, /\brun\('(\w+)'/g).map((name) => `warmtrace.${name}`)),
    );
  });

  test('declares the settings that the code reads', () => {
    const read = all(source, /setting\('([\w.]+)'\)/g).map((name) => `warmtrace.${name}`);
    expect(Object.keys(contributes.configuration.properties).sort()).toEqual(read);
    expect(
      contributes.configuration.properties['warmtrace.gateways'].additionalProperties.properties.provider.enum,
    ).toEqual(PROVIDER_IDS);
  });

  test('tests the context keys that the code sets', () => {
    const conditions = all(declared, /"when":"(.*?)"/g).join(' ');
    expect(all(conditions, /(?<!== )warmtrace\.(\w+)/g)).toEqual(all(source, /setContext\(\s*'(\w+)'/g));
  });
});

test('captured text makes no link, icon or control character, however often it is made inert', () => {
  const pieces = fc.constantFrom('[', ']', '(', ')', '$', '\u2060', '\n', '\x1b', '\u202e', 'command:x', 'zap');
  const check = (parts: string[]) => {
    const text = inert(parts.join(''));
    expect(text).not.toMatch(/[$\]]\(|[\p{Cc}\u202e]/u);
    expect(inert(text)).toBe(text);
  };
  fc.assert(fc.property(fc.array(pieces, { maxLength: 12 }), check), { seed: 1, numRuns: 1000 });
});

describe('countdowns', () => {
  const thread = (seconds: number, atStakeUsd: number | null, more = {}) => ({
    title: 'agent',
    promise: 'exact',
    tiers: [{ ttlMs: 300_000, expiresAt: seconds * 1000, tokens: 50_000, atStakeUsd }],
    tokens: 50_000,
    reusableTokens: 4800,
    readShare: 0.62,
    lastTurnAt: (seconds - 300) * 1000,
    waitsFor: [],
    ...more,
  });

  test.each([
    [thread(252, 1), '4:12 · 62%'],
    [thread(252, 1, { breaking: true }), '4:12 · 62% · prefix breaking every turn'],
    [thread(252, 1, { promise: 'floor' }), '≥ 4:12 · 62%'],
    [thread(-1, 1), 'Cache expired · 62%'],
    [thread(-1, 1, { promise: 'floor' }), 'Cache may have expired · 62%'],
    [thread(0, 1, { promise: 'none', tiers: [], readShare: null }), 'no lifetime promised'],
  ])('says what is known: %#', (row, text) => expect(statusText(row, 0)).toBe(text));

  test('the watch lists what is about to expire first, and keeps the order of the rest', () => {
    const rows = [thread(-1, 1), thread(290, 1), thread(100, 1), thread(30, 1)];
    expect(byUrgency(rows, 0).map((row) => rows.indexOf(row))).toEqual([3, 1, 2, 0]);
  });

  test('an unknown price is not shown as a figure', () => {
    expect(threadTooltip(thread(252, null))).not.toContain('$');
  });

  test('the status bar takes the thread that loses the most the soonest', () => {
    const [cheap, costly, distant, expired] = [thread(30, 0.01), thread(200, 2), thread(3000, 3), thread(-5, 9)];
    const breaking = thread(10, 9, { breaking: true });
    expect(mattersMost([expired, breaking, cheap, distant, costly], 0)).toBe(costly);
    expect(mattersMost([expired, breaking], 0)).toBe(breaking);
    expect([isLive(expired, 0), isLive(expired, 600_000)]).toEqual([true, false]);
  });

  test('only a near, costly and real expiry earns a warning', () => {
    const rows = [thread(50, 1), thread(70, 1), thread(50, 0.5), thread(50, null), thread(-1, 1)];
    rows.push(thread(50, 1, { breaking: true }), thread(50, 1, { simulated: true }));
    expect(rows.filter((row) => deservesWarning(row, 0, 0.5))).toEqual([rows[0]]);
  });
});

describe('a launch configuration under capture', () => {
  const set = {
    ANTHROPIC_BASE_URL: 'http://127.0.0.1:1/a',
    OPENAI_BASE_URL: 'http://127.0.0.1:1/o',
    NO_PROXY: '127.0.0.1',
  };
  const variables = { set, nodeOptions: ' --require "hook.cjs"', leftAlone: [] };

  test('gets the variables, added to its own', () => {
    const env = launchEnvironment(variables, { NO_PROXY: 'corp', A: '1' }, '', { NODE_OPTIONS: '--no-warnings' });
    expect(env).toEqual({
      ...set,
      A: '1',
      NO_PROXY: 'corp,127.0.0.1',
      NODE_OPTIONS: '--no-warnings --require "hook.cjs"',
    });
  });

  test.each([
    [{ OPENAI_BASE_URL: 'http://gateway' }, '', 'http://gateway'],
    [{ OPENAI_BASE_URL: null }, '', null],
    [{ AZURE_OPENAI_ENDPOINT: 'http://azure' }, '', undefined],
    [{}, '\ufeffexport OPENAI_API_BASE="http://gateway"\r\n', undefined],
    [{}, '# OPENAI_BASE_URL=http://gateway\n', set.OPENAI_BASE_URL],
  ])('keeps an address of its own: %j %j', (own, envFile, expected) => {
    const env = launchEnvironment(variables, own, envFile, {});
    expect([env.OPENAI_BASE_URL, env.ANTHROPIC_BASE_URL]).toEqual([expected, set.ANTHROPIC_BASE_URL]);
  });
});

describe('a request in the diff editor', () => {
  test('is laid out like any JSON', () => {
    const check = (value) => void expect(indentJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    fc.assert(fc.property(fc.jsonValue(), check), { seed: 1 });
  });

  test('keeps the order of its keys and the spelling of its values', () => {
    expect(indentJson('{"2": "\\u00e9", "1":1.0}')).toBe('{\n  "2": "\\u00e9",\n  "1": 1.0\n}');
  });

  test('breaks a string at its line breaks alone', () => {
    expect(indentJson(String.raw`"a\nb\\nc"`).split('\n')).toEqual([String.raw`"a\n`, String.raw`b\\nc"`]);
  });

  test('may hold a string of megabytes', () => {
    const json = JSON.stringify('cell\t'.repeat(4e6));
    expect(indentJson(json) === json).toBe(true);
  });
});
