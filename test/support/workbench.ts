// The extension in a real VS Code workbench: code-server, driven by Playwright. The build must have run.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { launchChromium, root } from './programs.js';
import { createProfile, manageExtensions, startCodeServer, type ProfileOptions } from './workbench-server.js';

export interface WorkbenchOptions extends ProfileOptions {
  /** `vsix` packages the build and installs it, as a user would; `development` loads the checkout. */
  extension?: 'vsix' | 'development';
  trusted?: boolean;
  viewport?: { width: number; height: number };
  /** A selector that shows the extension is active. */
  ready?: string;
}

export type Workbench = Awaited<ReturnType<typeof startWorkbench>>;

const STATUS_ITEM = '[id="warmtrace.warmtrace.status"]';
const PATIENCE_MS = 60_000;

export async function startWorkbench(options: WorkbenchOptions = {}) {
  const { extension = 'vsix', trusted, viewport = { width: 1500, height: 950 }, ready = STATUS_ITEM } = options;
  const profile = await createProfile(options);
  const cleanups: (() => unknown)[] = [profile.remove];
  const close = async () => {
    while (cleanups.length > 0) await cleanups.pop()();
  };
  try {
    const vsix = join(profile.dir, 'warmtrace.vsix');
    if (extension === 'vsix') {
      const vsce = join(root, 'node_modules/@vscode/vsce/vsce');
      execFileSync(
        process.execPath,
        [
          vsce,
          'package',
          '--allow-missing-repository',
          '--no-rewrite-relative-links',
          '--no-dependencies',
          '--out',
          vsix,
        ],
        { cwd: root, stdio: 'pipe' },
      );
      await manageExtensions(profile, '--install-extension', vsix);
    }
    const server = await startCodeServer(profile, trusted);
    cleanups.push(server.close);
    const browser = await launchChromium();
    cleanups.push(() => browser.close());
    const context = await browser.newContext({ viewport, permissions: ['clipboard-read', 'clipboard-write'] });
    context.setDefaultTimeout(PATIENCE_MS);

    const openWindow = async (folder = profile.workspace) => {
      const page = await context.newPage();
      await page.goto(server.urlOf(folder, extension === 'development' ? { extensionDevelopmentPath: root } : {}));
      await page.waitForSelector(ready);
      return controls(page, ready);
    };
    const { home, workspace, env } = profile;
    const uninstall = () => manageExtensions(profile, '--uninstall-extension', 'warmtrace.warmtrace');
    return { ...(await openWindow()), home, workspace, env, vsix, openWindow, uninstall, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** What a user does in one window. */
function controls(page: Page, ready: string) {
  const input = page.locator('.quick-input-box input');
  const terminalPane = page.locator('.terminal-wrapper.active .xterm');

  /** Chooses from the open quick pick. */
  const pick = (label: string, options = {}) =>
    page.locator('.quick-input-list .monaco-list-row').filter({ hasText: label }).first().click(options);

  async function quickOpen(text: string, label: string, tries = 5) {
    // A webview or a terminal would keep the key to itself.
    await page.locator('.part.statusbar').focus();
    await page.keyboard.press('F1');
    try {
      await input.fill(text, { timeout: 3000 });
      await pick(label, { timeout: 10_000 });
    } catch (error) {
      // A terminal or an editor that has just opened takes the focus, which closes the list.
      if (tries === 1) throw error;
      await page.keyboard.press('Escape');
      await quickOpen(text, label, tries - 1);
    }
  }

  const runCommand = (title: string) => quickOpen(`>${title}`, title);

  /** The rows on screen. */
  const terminalText = async () =>
    (await terminalPane.locator('.xterm-rows > div').allTextContents()).join('\n').replaceAll('\u00a0', ' ');

  return {
    page,
    pick,
    runCommand,
    terminalText,
    openFile: (name: string) => quickOpen(name, name.split('/').at(-1)),

    /** Types a line into the active terminal, opening one if need be, and waits for `until` to show in it. */
    async terminal(line: string, until?: string | RegExp) {
      if (!(await terminalPane.isVisible())) await runCommand('Terminal: Create New Terminal');
      await terminalPane.locator('.xterm-rows').filter({ hasText: '$' }).waitFor();
      await terminalPane.click();
      await page.keyboard.insertText(line);
      await page.keyboard.press('Enter');
      if (until) await terminalPane.locator('.xterm-rows').filter({ hasText: until }).waitFor();
    },

    /** The frame of whichever webview shows `selector`. */
    async webview(selector: string) {
      for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await page.waitForTimeout(100)) {
        for (const frame of page.frames().filter((one) => one.parentFrame()?.parentFrame())) {
          // A frame can be replaced while it is being asked.
          const shown = frame.locator(selector).first().isVisible();
          if (await shown.catch(() => false)) return frame;
        }
      }
      throw new Error(`No webview shows ${selector}.`);
    },

    /** For example `Light Modern`, `Dark High Contrast` or `Light High Contrast`. */
    async setTheme(name: string) {
      await runCommand('Preferences: Color Theme');
      await page.locator('.quick-input-box input[placeholder*="Color Theme"]').fill(name);
      await pick(name);
      const kind = `${/High Contrast/.test(name) ? 'hc' : 'vs'}-${/Light/.test(name) ? 'light' : 'dark'}`;
      await page.waitForSelector(`.monaco-workbench.${{ 'vs-light': 'vs', 'hc-dark': 'hc-black' }[kind] ?? kind}`);
    },

    async reload() {
      await Promise.all([page.waitForEvent('load'), runCommand('Developer: Reload Window')]);
      await page.waitForSelector(ready);
    },

    /** Writes test-results/NAME.png. */
    screenshot: (name: string) => page.screenshot({ path: join(root, 'test-results', `${name}.png`) }),
  };
}
