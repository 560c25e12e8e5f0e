import { appendFileSync, copyFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { RecordingWriter } from '../../src/recording/writer.js';
import { prose } from '../support/loop.js';
import { scriptedSession, stamped, writeStory } from '../support/scripted-session.js';
import { eventually, scratchRecording, useChromium } from './inspector.js';

const { inspect } = useChromium();

async function story(options?) {
  const file = scratchRecording();
  writeStory(file, { start: Date.UTC(2025, 11, 1) });
  const inspector = await inspect(file, options);
  await eventually(inspector.selected).toBe('32');
  return { ...inspector, file };
}

function running(turns: number) {
  const file = scratchRecording();
  const append = scriptedSession(file, { start: Date.now() });
  const next = (step = {}) => append({ afterMs: 1, ...step });
  for (let turn = 0; turn < turns; turn++) next();
  return { file, next };
}

test('a finished session opens on its costliest miss, under findings ranked by saving', async () => {
  const { page, details, text, selected, row } = await story();
  await eventually(details).toContain('09:02:32Z');
  await eventually(text('.finding')).toMatch(/timestamp[^]*3 turns[^]*expire[^]*turn 12/i);
  expect(await text('.counters')()).toContain('4 misses');

  await page.locator('.finding').nth(1).click();
  await eventually(selected).toBe('12');
  expect(await row(12).innerText()).toMatch(/idle 6 min 38 s waiting for Bash: npm run build/);
});

test('bars are to scale, and a miss differs from a hit in more than colour', async () => {
  const { row } = await story();
  const width = async (turn: number, part: string) => (await row(turn).locator(part).boundingBox())!.width;
  const tokens = async (turn: number) => parseFloat(await row(turn).locator('.col-prompt').innerText());
  expect((await width(34, '.bar')) / (await width(29, '.bar'))).toBeCloseTo((await tokens(34)) / (await tokens(29)), 1);
  expect((await width(32, '.again')) / (await width(32, '.bar'))).toBeGreaterThan(0.9);
  expect(await row(32).locator('.change').count()).toBe(1);
  expect(await row(33).locator('.again, .change').count()).toBe(0);
  expect(await row(32).ariaSnapshot()).toMatch(/paid again[^]*miss: timestamp/);
});

test('the keyboard reaches turns, misses, parents, tabs and the filter', async () => {
  const { page, selected, text } = await story();
  await page.getByRole('grid').focus();
  const visits = { ArrowDown: '33', p: '32', u: '31', Home: '1', n: '12', End: '40' };
  for (const [key, turn] of Object.entries(visits)) {
    await page.keyboard.press(key);
    await eventually(selected).toBe(turn);
  }
  expect(await page.getByRole('grid').getAttribute('aria-activedescendant')).toBe('turn-39');

  const focused = () => page.evaluate(() => document.activeElement.id);
  await page.keyboard.press('4');
  await page.keyboard.press('Enter');
  expect(await focused()).toBe('detail');
  await page.getByRole('tab', { name: 'Counters', selected: true }).press('ArrowRight');
  await eventually(text('.detail-bar [aria-selected=true]')).toContain('Request');

  await page.keyboard.press('/');
  await page.keyboard.type('is:miss -cause:expired turn:>30');
  await eventually(text('.scroller .col-turn')).toBe('31\n32');
  await page.keyboard.press('Escape');
  expect(await focused()).toBe('turns');
});

test('the filter finds errors and retries, and names a term it does not know', async () => {
  const { page, text } = await story();
  const filter = page.getByRole('textbox', { name: 'Filter turns' });
  await filter.fill('is:error,retry');
  await eventually(text('.scroller .col-verdict')).toMatch(/529[^]*retry/);
  await filter.fill('colour:red');
  await eventually(text('[role=alert]')).toContain('There is no colour: filter');
  await filter.fill('nothing-like-it');
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'Clear filter' }).click();
  await eventually(() => filter.inputValue()).toBe('');
});

test('selection, tab and scroll position outlive a reload', async () => {
  const { page, row, tab, selected, details } = await story();
  const scrollTop = () => page.locator('.scroller').evaluate((element) => element.scrollTop);
  await page.locator('.scroller').evaluate((element) => element.scrollTo(0, 100));
  await row(8).click();
  await tab('Counters');
  await page.reload();
  await eventually(selected).toBe('8');
  await eventually(details).toContain('cache_read_input_tokens');
  expect(await scrollTop()).toBe(100);
});

test('live turns are followed, and a fresh miss is shown without a click and stays', async () => {
  const { file, next } = running(30);
  const { selected, details, row } = await inspect(file);
  await eventually(selected).toBe('30');
  next();
  await eventually(selected).toBe('31');
  next({ edit: stamped('2027-01-02T09:00:01Z'), read: 0 });
  await eventually(details).toContain('09:00:01Z');
  next({ edit: stamped('2027-01-02T09:00:01Z') });
  await row(33).waitFor();
  expect(await selected()).toBe('32');
});

test('a reader who scrolled away is not moved, but is told of a new miss', async () => {
  const { file, next } = running(60);
  const { page, selected, details, row } = await inspect(file);
  await eventually(selected).toBe('60');
  await page.locator('.scroller').evaluate((element) => element.scrollTo(0, 0));
  await row(1).waitFor();
  next({ edit: stamped('2027-01-02T09:00:01Z'), read: 0 });
  const offer = page.getByRole('button', { name: /New miss at turn 61/ });
  await offer.waitFor();
  expect(await row(1).isVisible()).toBe(true);
  await offer.click();
  await eventually(details).toContain('09:00:01Z');
});

test('a countdown runs from the start of the request, and is right after sleep', async () => {
  const file = scratchRecording();
  const start = Date.now() - 100_000;
  scriptedSession(file, { start })();
  const { page, text } = await inspect(file);
  await eventually(text('[role=timer]')).toMatch(/^3:[0-2]\d$/);
  expect(await text('.countdown')()).toMatch(/at stake[^]*waits for Bash: npm run build/);
  await page.clock.setSystemTime(start + 290_000);
  await eventually(text('[role=timer]')).toMatch(/^0:(10|0\d)$/);
  await page.clock.setSystemTime(start + 301_000);
  await eventually(text('[role=timer]')).toBe('expired');
});

test('a countdown says when the prefix is breaking anyway', async () => {
  const { file, next } = running(2);
  for (const second of [1, 2, 3]) next({ edit: stamped(`2027-01-02T09:00:0${second}Z`), read: 0 });
  const { text } = await inspect(file);
  await eventually(text('.countdown')).toContain('breaking anyway');
});

test('a countdown claims no more than the provider promises', async () => {
  const shown = async (url: string, model: string) => {
    const file = scratchRecording();
    const usage = { prompt_tokens: 5000, completion_tokens: 9, prompt_tokens_details: { cached_tokens: 0 } };
    const [startedAt, messages] = [Date.now(), [{ role: 'user', content: prose(20_000, 1) }]];
    new RecordingWriter(file).append({
      method: 'POST',
      url,
      requestHeaders: {},
      request: Buffer.from(JSON.stringify({ model, messages })),
      status: 200,
      responseHeaders: {},
      response: Buffer.from(JSON.stringify({ model, choices: [], usage })),
      startedAt,
      firstByteAt: startedAt,
      endedAt: startedAt,
    });
    return (await inspect(file)).text('header');
  };
  await eventually(await shown('https://api.openai.com/v1/chat/completions', 'gpt-4.1')).toMatch(
    /≥ \d+:\d\d[^]*may last longer/,
  );
  await eventually(await shown('https://api.deepseek.com/chat/completions', 'unheard-of')).toMatch(
    /1 turn with no known price[^]*no lifetime promised/,
  );
});

test('a file that is replaced is read anew', async () => {
  const { file, text } = await story();
  const other = running(3).file;
  copyFileSync(other, file);
  await eventually(text('.scroller .col-turn')).toBe('1\n2\n3');
});

test('skipped lines are told, and several sessions are listed', async () => {
  const { file } = running(2);
  const bodies = join(dirname(file), 'bodies.jsonl');
  writeFileSync(bodies, writeStory(scratchRecording()).slice(0, 3).join('\n'));
  appendFileSync(bodies, '\n{"model": oops}\n');
  const { page, text } = await inspect(dirname(file));
  await page.getByRole('link', { name: /bodies/ }).click();
  await eventually(text('.notices')).toMatch(/1 line/);
  await page.getByRole('link', { name: /agent\.ts/ }).click();
  await eventually(text('.scroller .col-turn')).toBe('1\n2');
});

test('the page follows the system theme, and fits a narrow pane in every tab', async () => {
  const { page, tab } = await story({ viewport: { width: 340, height: 800 } });
  const backgrounds = new Set();
  for (const colorScheme of ['dark', 'light'] as const) {
    for (const contrast of ['no-preference', 'more'] as const) {
      await page.emulateMedia({ colorScheme, contrast });
      await eventually(() => page.evaluate(() => document.body.className.includes('high'))).toBe(contrast === 'more');
      backgrounds.add(
        await page
          .locator('.finding')
          .first()
          .evaluate((card) => getComputedStyle(card).backgroundColor),
      );
    }
  }
  expect(backgrounds.size).toBe(4);
  for (const name of ['Why', 'Bytes', 'Blocks', 'Counters', 'Request']) {
    await tab(name);
    await page.locator('#detail :is(.diff, .dump, .raw)').first().waitFor();
    const overflow = await page
      .locator('main, #detail')
      .evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth));
    expect(overflow, name).toEqual([0, 0]);
  }
});
