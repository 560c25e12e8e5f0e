// The page in Chromium, served by `warmtrace view`. Times end when the browser has drawn the result.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, Page } from 'playwright-core';
import { agentLoop } from '../support/loop.js';
import { launchChromium, root, scratchEnvironment } from '../support/programs.js';
import { scriptedSession } from '../support/scripted-session.js';
import { percentile, type Row } from './row.js';

/** Gives the page `drawn(selector, text)`: the time of the first frame that holds such an element. */
const PROBE = `window.drawn = (selector, text = '') => new Promise((resolve) => {
  const observer = new MutationObserver(check);
  function check() {
    if (!document.querySelector(selector)?.textContent.includes(text)) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
  }
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  check();
});
window.firstRows = drawn('.scroller .turn');
window.complete = drawn('.finding').then(() => drawn('.sentence'));`;

async function* viewing(browser: Browser, file: string, measure: (page: Page) => AsyncGenerator<Row>) {
  const child = spawn(process.execPath, [join(root, 'dist/cli.js'), 'view', '--no-open', file], {
    env: scratchEnvironment(join(file, '..')),
  });
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  try {
    await page.addInitScript(PROBE);
    const [url] = /http:\S+/.exec(String(await once(child.stdout, 'data')));
    await page.goto(url);
    yield* measure(page);
  } finally {
    await page.close();
    child.kill();
  }
}

const sinceNavigation = (page: Page, mark: string) =>
  page.evaluate<number>(`${mark}.then((time) => time - performance.timeOrigin)`);

async function* replyToRow(page: Page, next: () => void, turns: number, label: string): AsyncGenerator<Row> {
  await page.keyboard.press('f');
  const delays = [];
  for (let index = turns; index < turns + 40; index++) {
    await page.evaluate(`void (window.row = drawn('#turn-${index}'))`);
    next();
    const written = Date.now();
    await sleep(150);
    delays.push((await page.evaluate<number>('row')) - written);
  }
  yield { work: `A recorded reply to its row, ${label}, p95`, value: percentile(delays, 0.95), unit: 'ms', max: 100 };
}

/** Clicks a row, and times the details that follow. */
const timeClick = (page: Page, index: number, shiftKey: boolean, selector: string, text = '') =>
  page.evaluate<number>(`(async () => {
    const start = Date.now();
    document.querySelector('#turn-${index}').dispatchEvent(new MouseEvent('click', { shiftKey: ${shiftKey} }));
    return (await drawn(${JSON.stringify(selector)}, ${JSON.stringify(text)})) - start;
  })()`);

/** Comes first, so that it also pays for the browser's own first page. */
async function* fewTurns(browser: Browser, file: string) {
  const next = scriptedSession(file, { timestamp: true });
  for (let turn = 0; turn < 3; turn++) next({ read: 0 });
  for (const when of ['in a browser just started', 'again']) {
    yield* viewing(browser, file, async function* (page) {
      yield {
        work: `Opening 3 turns, ${when}: first rows`,
        value: await sinceNavigation(page, 'firstRows'),
        unit: 'ms',
      };
    });
  }
}

async function* largeBodies(browser: Browser, file: string) {
  const next = scriptedSession(file, { stepBytes: 3650, timestamp: true, start: Date.now() - 1000 });
  for (let turn = 0; turn < 1000; turn++) next({ read: 0, afterMs: 1 });
  yield* viewing(browser, file, async function* (page) {
    const work = 'Opening 1,000 turns growing to 4 MB';
    yield { work: `${work}: first rows`, value: await sinceNavigation(page, 'firstRows'), unit: 'ms', max: 300 };
    yield { work: `${work}: complete`, value: await sinceNavigation(page, 'complete'), unit: 'ms', max: 2000 };

    const times = [];
    for (let index = 998; index > 988; index--)
      times.push(await timeClick(page, index, false, `[data-turn="${index}"] .diff mark`));
    yield {
      work: 'Selecting a 4 MB turn, with its diff, slowest of 10',
      value: Math.max(...times),
      unit: 'ms',
      max: 100,
    };
    yield* replyToRow(page, () => next({ read: 0, afterMs: 1 }), 1000, '4 MB bodies');
  });
}

async function* unrelatedBodies(browser: Browser, file: string) {
  const next = scriptedSession(file);
  for (let seed = 1; seed <= 6; seed++) {
    let last;
    for (last of agentLoop({ turns: 1000, stepBytes: 3650, preambleBytes: 40_000 + 800 * seed, seed }));
    next({ edit: (request) => Object.assign(request, last), read: 0 });
  }
  yield* viewing(browser, file, async function* (page) {
    await page.locator('.sentence').waitFor();
    await timeClick(page, 5, false, '[data-turn="5"]');
    const times = [];
    for (const base of [0, 1, 2, 3])
      times.push(await timeClick(page, base, true, '.why:has(.diff)', `Against turn ${base + 1}`));
    yield { work: 'Comparing two unrelated 4 MB turns, slowest of 4', value: Math.max(...times), unit: 'ms', max: 100 };
  });
}

async function* manyTurns(browser: Browser, file: string) {
  const next = scriptedSession(file, { preambleBytes: 8000, stepBytes: 200, window: 20, start: Date.now() - 10_000 });
  const step = () => next({ read: 1500, afterMs: 1 });
  for (let turn = 0; turn < 10_000; turn++) step();
  yield* viewing(browser, file, async function* (page) {
    yield { work: 'Opening 10,000 turns: complete', value: await sinceNavigation(page, 'complete'), unit: 'ms' };

    // The browser reports only tasks of 50 ms and more, so the gaps between messages to itself stand for all of them.
    const longest = await page.evaluate<number>(`new Promise((resolve) => {
      const [scroller, channel] = [document.querySelector('.scroller'), new MessageChannel()];
      let [last, longest, done] = [performance.now(), 0, false];
      channel.port1.onmessage = () => {
        longest = Math.max(longest, -last + (last = performance.now()));
        done ? resolve(longest) : channel.port2.postMessage(0);
      };
      channel.port2.postMessage(0);
      (function frame(count) {
        scroller.scrollTop = (scroller.scrollHeight * count) / 300;
        count < 300 ? requestAnimationFrame(() => frame(count + 1)) : (done = true);
      })(0);
    })`);
    yield { work: 'Scrolling through 10,000 turns: longest task', value: longest, unit: 'ms', max: 50 };
    yield* replyToRow(page, step, 10_000, '10,000 turns');

    await page
      .getByRole('timer')
      .filter({ hasText: /\d:\d\d/ })
      .waitFor();
    // V8 collects garbage for some seconds after any work.
    await sleep(15_000);
    const devtools = await browser.newBrowserCDPSession();
    const cpuSeconds = async () =>
      (await devtools.send('SystemInfo.getProcessInfo')).processInfo
        .filter(({ type }) => type === 'renderer')
        .reduce((sum, { cpuTime }) => sum + cpuTime, 0);
    const before = await cpuSeconds();
    await sleep(10_000);
    yield {
      work: "The page's idle CPU with a countdown showing",
      value: ((await cpuSeconds()) - before) * 10,
      unit: '%',
      max: 1,
    };
  });
}

export default async function* measure(): AsyncGenerator<Row> {
  const dir = mkdtempSync(join(tmpdir(), 'warmtrace-bench-'));
  const browser = await launchChromium();
  try {
    for (const part of [fewTurns, largeBodies, unrelatedBodies, manyTurns])
      yield* part(browser, join(dir, `${part.name}.warmtrace`));
  } finally {
    await browser.close();
    rmSync(dir, { recursive: true, force: true });
  }
}
