import * as vscode from 'vscode';
import { InputError } from '../core/input-error.js';
import type { SessionId, Target } from '../inspector/worker/api.js';
import { pairId } from '../inspector/worker/session-id.js';
import { chooseSession, pickSession, type SessionArgument } from './choose-session.js';
import { command, showError } from './commands.js';
import { inert } from './inert.js';
import type { Parts } from './parts.js';
import { setting } from './settings.js';

export function registerOpenCommands({ backend, inspectors, capturing }: Parts): vscode.Disposable[] {
  async function inspect(uri: vscode.Uri): Promise<void> {
    const progress = { location: vscode.ProgressLocation.Window, title: 'Looking for sessions' };
    const found = await vscode.window.withProgress(progress, () => backend.call.find(uri.fsPath));
    const items = found.map(({ id, title, format }) => ({ id, label: inert(title), description: format }));
    const chosen = items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title: 'Open Session' });
    if (chosen) await inspectors.open(chosen.id);
  }

  async function browse(canSelectFolders: boolean): Promise<void> {
    const options = { canSelectFolders, canSelectFiles: !canSelectFolders, title: 'Open in Cache Inspector' };
    const [uri] = (await vscode.window.showOpenDialog(options)) ?? [];
    if (uri) await inspect(uri);
  }

  return [
    command('openSession', async (given?: SessionId, target?: Target) => {
      const session = given ?? (await pickSession(backend, 'Open Session'));
      if (session) await inspectors.open(session, target);
    }),
    command('openFile', () => browse(false)),
    command('openFolder', () => browse(true)),
    command('inspect', inspect),
    command('compareRequests', async (_clicked: vscode.Uri, [before, after, extra]: vscode.Uri[] = []) => {
      if (!before || !after || extra) throw new InputError('Select two request files in the Explorer.');
      await inspectors.open(pairId(before.fsPath, after.fsPath), { turn: 1 });
    }),
    command('compareSessions', async (argument: SessionArgument) => {
      const session = await chooseSession(backend, argument, 'Compare Sessions');
      const other = session && (await pickSession(backend, 'Compare With', session));
      if (other) await inspectors.open(session, { view: 'compare', compareWith: other });
    }),
    command('whatIf', async (argument: SessionArgument) => {
      const session = await chooseSession(backend, argument, 'What If');
      if (session) await inspectors.open(session, { view: 'whatif' });
    }),
    command('showDemo', async () => {
      const session = await backend.call.startDemo();
      await vscode.commands.executeCommand('workbench.view.extension.warmtrace');
      await inspectors.open(session);
    }),
    backend.captured.event((session) => {
      // A recording that names no workspace is listed in every window, and should open in one.
      if (!(capturing.value || vscode.window.state.focused) || !setting('capture.openInspector')) return;
      // As a preview, so that each rerun takes the last one's place; the terminal keeps the keyboard.
      inspectors.open(session, undefined, { preserveFocus: true, preview: true }).catch(showError);
    }),
  ];
}
