import * as vscode from 'vscode';
import { formatBytes, plural } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { chooseSession, type SessionArgument } from './choose-session.js';
import { command, notify, run } from './commands.js';
import { inert } from './inert.js';
import { tabsOf } from './inspectors.js';
import type { Parts } from './parts.js';

export function registerStorageCommands({ backend }: Parts): vscode.Disposable[] {
  return [
    command('deleteSession', async (argument: SessionArgument) => {
      const session = await chooseSession(backend, argument, 'Delete Session');
      if (!session) return;
      const files = await backend.call.recordingsOf(session);
      if (files.length === 0) {
        throw new InputError("Only Warmtrace's own recordings can be deleted. Logs and other files are never changed.");
      }
      const question = `Delete the recording “${inert(await backend.call.titleOf(session), 80)}”?`;
      const detail = `This cannot be undone.${files.includes(session) ? '' : " The agent's own log stays."}`;
      if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Delete'))) return;
      await vscode.window.tabGroups.close(tabsOf(session));
      const freed = await backend.call.deleteRecordings(session);
      vscode.window.setStatusBarMessage(`Deleted the recording: ${formatBytes(freed)} freed`, 4000);
    }),
    command('showDiskUsage', async () => {
      const { recordings, bytes, dir } = await backend.call.diskUsed();
      notify(
        `${formatBytes(bytes)} in ${plural(recordings, 'recording')}, in ${dir}. Agents' logs are read in place.`,
        {
          'List All Sessions': () => run('listAllSessions'),
          'Copy Path': () => vscode.env.clipboard.writeText(dir),
        },
      );
    }),
  ];
}
