import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { EXPORT_FORMATS, MASKS, type ExportFormat, type Mask } from '../inspector/export/formats.js';
import { chooseSession, type SessionArgument } from './choose-session.js';
import { command, notify } from './commands.js';
import type { Parts } from './parts.js';
import { workspaceFolders } from './settings.js';

const TITLE = 'Export Session';

async function pickFormat(): Promise<ExportFormat | undefined> {
  const items = Object.entries(EXPORT_FORMATS).map(([format, { label, extension }]) => ({
    format: format as ExportFormat,
    label,
    description: `.${extension}`,
  }));
  return (await vscode.window.showQuickPick(items, { title: TITLE, placeHolder: 'Format' }))?.format;
}

async function pickMask(): Promise<Mask | undefined> {
  const items = Object.entries(MASKS).map(([mask, label]) => ({ mask: mask as Mask, label }));
  const placeHolder = 'Masking keeps lengths, offsets and verdicts';
  return (await vscode.window.showQuickPick(items, { title: TITLE, placeHolder }))?.mask;
}

export function registerExport({ backend }: Parts): vscode.Disposable[] {
  async function exportSession(argument: SessionArgument): Promise<void> {
    const session = await chooseSession(backend, argument, TITLE);
    const format = session && (await pickFormat());
    const mask = format && (format === 'otlp' ? 'secrets' : await pickMask());
    if (!mask) return;
    const { label, extension } = EXPORT_FORMATS[format];
    // A title is prompt text, which the file's name must not give away.
    const title = mask === 'all' || format === 'otlp' ? '' : await backend.call.titleOf(session);
    const name =
      title
        .match(/[\p{L}\p{N}]+/gu)
        ?.join('-')
        .slice(0, 40) ?? 'session';
    const defaultUri = vscode.Uri.file(join(workspaceFolders()[0] ?? homedir(), `${name}.${extension}`));
    const output = await vscode.window.showSaveDialog({ title: TITLE, defaultUri, filters: { [label]: [extension] } });
    if (!output) return;

    const options = { location: vscode.ProgressLocation.Notification, title: 'Exporting', cancellable: true };
    const summary = await vscode.window.withProgress(options, (_progress, token) => {
      token.onCancellationRequested(() => backend.call.cancelExport(output.fsPath));
      return backend.call.exportSession(session, { format, mask, output: output.fsPath });
    });
    if (summary) notify(summary, { 'Copy Path': () => vscode.env.clipboard.writeText(output.fsPath) });
  }
  return [command('exportSession', exportSession)];
}
