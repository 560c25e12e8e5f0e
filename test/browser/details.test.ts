import { statSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { analyse } from '../../src/inspector/analyse.js';
import { standaloneHtml } from '../../src/inspector/page/standalone.js';
import { openSource } from '../../src/sources/open.js';
import { scriptedSession, stamped, writeStory } from '../support/scripted-session.js';
import { eventually, scratchRecording, useChromium } from './inspector.js';

const { inspect, visit } = useChromium();
const permissions = ['clipboard-read', 'clipboard-write'];

async function exported(file: string) {
  const source = await openSource(file);
  writeFileSync(`${file}.html`, await standaloneHtml(await analyse(source), source));
  return `${file}.html`;
}

const hosts = {
  live: (file: string) => inspect(file, { permissions }),
  exported: async (file: string) => visit(pathToFileURL(await exported(file)).href, { permissions, offline: true }),
};

describe.each(Object.entries(hosts))('%s', (name, open) => {
  test('every tab leads to the exact byte', async () => {
    const file = scratchRecording();
    const bodies = writeStory(file, { start: Date.UTC(2025, 11, 1) });
    const offset = (bodies[31].indexOf('09:02:32Z') + 7).toLocaleString('en-US');
    const { page, tab, text, details, requests } = await open(file);

    await eventually(details).toContain(`system[0].text · byte ${offset}`);
    expect(await text('.diff mark')()).toBe('1\n2');
    await tab('Bytes');
    await eventually(details).toContain(`Byte ${offset} was “1” (U+0031, 31) and is now “2” (U+0032, 32).`);
    expect(await text('.dump-hex mark')()).toBe('31\n32');
    await tab('Blocks');
    await eventually(text('.block[aria-selected=true]')).toMatch(/system\[0\][^]*timestamp[^]*breakpoint/);
    await eventually(text('.preview')).toContain('Current time: 2027-01-02T09:02:32Z\nBe brief.');
    await page.getByRole('listbox').press('End');
    await eventually(text('.preview')).toContain('"tool_use_id": "toolu_0_29"');
    await tab('Request');
    await eventually(text('#detail mark')).toBe('2');
    await page.getByRole('button', { name: 'Copy' }).click();
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toBe(bodies[31].toString());
    await tab('Why');
    await page.getByRole('button', { name: 'Copy as Fix Prompt' }).click();
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toContain('system[0].text');
    if (name === 'exported') expect(requests).toHaveLength(1);
  });

  test('markup in a prompt stays text, and invisible characters are named', async () => {
    const markup = '</script></title><img src=x onerror="document.title=1"><b id=planted>$(zap)</b>';
    const file = scratchRecording();
    const next = scriptedSession(file, { title: markup });
    const edit = (blank: string) => (request) => {
      request.tools[0].name = markup;
      request.system[0].text += `\n${markup} a${blank}b`;
    };
    next({ edit: edit(' ') });
    next({ edit: edit('\u00a0'), read: 0 });
    const { page, tab, text, details } = await open(file);

    await eventually(text('.diff-added')).toContain(`${markup} aNBSPb`);
    expect(await text('h1')()).toBe(markup);
    const shown = {
      Bytes: 'was space (U+0020, 20) and is now NBSP (U+00A0, c2 a0)',
      Blocks: markup,
      Request: '<b id=planted>',
    };
    for (const [name, expected] of Object.entries(shown)) {
      await tab(name);
      await eventually(details).toContain(expected);
      expect(await page.locator('#planted, img').count()).toBe(0);
    }
  });
});

test('a diff unfolds, and any turn can be compared with', async () => {
  const file = scratchRecording();
  writeStory(file, { start: Date.UTC(2025, 11, 1) });
  const { page, row, text } = await inspect(file);
  const context = () => page.locator('.diff-same').count();
  await eventually(context).toBe(3);
  await page.getByRole('button', { name: /identical lines/ }).click();
  await eventually(context).toBe(9);

  await row(30).click({ modifiers: ['Shift'] });
  await eventually(text('.diff-removed')).toContain('09:02:30Z');
  await page.getByRole('textbox', { name: 'Turn to compare with' }).fill('5');
  await eventually(text('.diff-added')).toContain('Be brief.');
});

test('every change of a turn is shown', async () => {
  const file = scratchRecording();
  const next = scriptedSession(file);
  next({ edit: stamped('2027-01-02T09:00:01Z') });
  next({ edit: (request) => stamped('2027-01-02T09:00:02Z')(request) && request.tools.reverse(), read: 0 });
  const { text } = await inspect(file);
  await eventually(text('.change-head')).toMatch(/1 of 2[^]*tools\[0\][^]*2 of 2[^]*system\[0\]/);
});

test('an export grows with the new bytes, not with the wire', async () => {
  const file = scratchRecording();
  const next = scriptedSession(file, { timestamp: true });
  const bodies = Array.from({ length: 200 }, () => next({ read: 0 }).length);
  const bare = scratchRecording();
  scriptedSession(bare)();
  const growth = statSync(await exported(file)).size - statSync(await exported(bare)).size;
  expect(growth).toBeLessThan(bodies.at(-1));
});
