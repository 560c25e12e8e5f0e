import * as vscode from 'vscode';
import { command, notify, requireTrust } from './commands.js';
import type { Parts } from './parts.js';
import { TextPage } from './text-page.js';

const TITLE = 'Set Up a Client';

/** Shows the setting to paste into a client that ignores the variables, and runs the proxy that it points at. */
export function registerClientSetup({ context, backend }: Parts): vscode.Disposable[] {
  const page = new TextPage('warmtrace-setup', 'Warmtrace Set-up');

  async function startProxy({ port, upstream }: { port: number; upstream: string }): Promise<void> {
    const name = `Warmtrace proxy ${port}`;
    const running = vscode.window.terminals.find((one) => one.name === name && !one.exitStatus);
    const options = ['--port', String(port), '--upstream', upstream, '--dir', await backend.call.recordingsDir()];
    const terminal =
      running ??
      vscode.window.createTerminal({
        name,
        shellPath: process.execPath,
        shellArgs: [context.asAbsolutePath('dist/cli.js'), 'proxy', ...options],
        env: { ELECTRON_RUN_AS_NODE: '1' },
      });
    terminal.show(true);
  }

  async function showSetup(): Promise<void> {
    requireTrust('Setting up a client');
    const items = (await backend.call.clients()).map(({ id, name }) => ({ id, label: name }));
    const client = await vscode.window.showQuickPick(items, { title: TITLE });
    if (!client) return;
    let setup = await backend.call.setup(client.id);
    if (setup.proxy) {
      const baseUrl = await vscode.window.showInputBox({
        title: `${TITLE}: ${client.label}`,
        prompt: `Its base URL today, if it has one. Left empty, requests and their key go to ${setup.proxy.upstream}.`,
      });
      if (baseUrl === undefined) return;
      setup = await backend.call.setup(client.id, baseUrl.trim() || undefined);
    }
    await page.show(setup.text);
    if (!setup.proxy) return;
    await startProxy(setup.proxy);
    notify(`The proxy for ${setup.name} runs in a terminal.`, {
      'Copy Setting': () => vscode.env.clipboard.writeText(setup.snippet),
    });
  }
  return [page, command('showSetup', showSetup)];
}
