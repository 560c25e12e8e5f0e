import { join } from 'node:path';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { startViewer } from '../../src/inspector/browser/viewer.js';
import { launchChromium } from '../support/programs.js';
import { scratchFolder } from '../support/recordings.js';

export const scratchRecording = () => join(scratchFolder(), 'session.warmtrace');

/** Waits for a value from the page, which answers in its own time. */
export const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 15_000 });

function partsOf(page: Page) {
  const text = (selector: string) => async () => (await page.locator(selector).allInnerTexts()).join('\n');
  return {
    page,
    text,
    row: (turn: number) => page.locator(`#turn-${turn - 1}`),
    selected: text('.turn[aria-selected=true] .col-turn'),
    details: text('#detail'),
    tab: (name: string) => page.getByRole('tab', { name }).click(),
  };
}

/** Opens pages in one Chromium. A test fails if its page logs an error, which a CSP violation does. */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());

  async function visit(url: string, options: BrowserContextOptions = {}) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
    const errors = [];
    const requests = [];
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('request', (request) => requests.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    await page.goto(url);
    return { ...partsOf(page), requests };
  }

  async function inspect(path: string, options?: BrowserContextOptions) {
    const viewer = await startViewer({ paths: [path] });
    onTestFinished(() => viewer.close());
    return { ...(await visit(viewer.url, options)), viewer };
  }

  return { visit, inspect };
}
