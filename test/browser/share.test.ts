import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { warmtrace } from '../support/cli.js';
import { scratchFolder } from '../support/recordings.js';
import { scriptedSession, stamped, writeStory } from '../support/scripted-session.js';
import { GITHUB_TOKEN } from '../support/secrets.js';
import { eventually, useChromium } from './inspector.js';

const { visit, inspect } = useChromium();

test('an exported page opens with no network, and shows markup as text and secrets masked', async () => {
  const markup = '</script><script>window.ran=1</script><img src=http://127.0.0.1:9/x onerror=ran=1><!--';
  const folder = scratchFolder();
  const next = scriptedSession(join(folder, 'run.warmtrace'), { title: `</title>${markup}` });
  for (const second of [1, 2]) next({ edit: stamped(`09:00:0${second}\n${markup}\n${GITHUB_TOKEN}`), read: 0 });
  expect((await warmtrace(folder, ['export', 'run.warmtrace', '-o', 'run.html'])).status).toBe(0);

  const url = pathToFileURL(join(folder, 'run.html')).href;
  const { page, details, requests } = await visit(url, { offline: true });
  await eventually(details).toContain(`${markup}\n${'x'.repeat(GITHUB_TOKEN.length)}`);
  expect(await page.title()).toContain(markup);
  expect(await page.evaluate(() => [window.ran, document.images.length])).toEqual([undefined, 0]);
  expect(requests.filter((request) => !request.startsWith('data:'))).toEqual([url]);
});

test('two runs are compared, also in a narrow pane', async () => {
  const folder = scratchFolder();
  const next = scriptedSession(join(folder, 'fixed.warmtrace'), { title: 'fixed' });
  for (let turn = 0; turn < 20; turn++) next({ edit: stamped('unknown') });
  writeStory(join(folder, 'broken.warmtrace'), { title: 'broken' });

  const { page, text, tab } = await inspect(folder, { viewport: { width: 360, height: 900 } });
  await page.getByRole('link', { name: /fixed/ }).click();
  await eventually(text('h1')).toContain('fixed');
  await tab('Compare');
  await page.getByLabel('Compare with').selectOption({ index: 1 });
  await eventually(text('.compare-findings .badge')).toBe('gone\ngone');
  expect(await text('.compare-measures')()).toMatch(/Misses\s+4\s+→\s+0\s+−4, better/);
  expect(await text('.compare .diff-added')()).toContain('Current time: unknown');
  expect(await page.locator('.compare').evaluate((view) => view.scrollWidth - view.clientWidth)).toBe(0);
  await page.getByText('Swap Before and After').click();
  await eventually(text('.compare-findings .badge')).toBe('new\nnew');
});
