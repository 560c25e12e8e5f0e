import * as vscode from 'vscode';
import type { Located } from '../inspector/locate/locate.js';
import type { FindingRef } from '../inspector/worker/api.js';
import { chooseSession, type SessionArgument } from './choose-session.js';
import { command, notify } from './commands.js';
import { inert } from './inert.js';
import type { Parts } from './parts.js';
import { findingCost } from './wording.js';

export function locationOf({ file, line, column, endColumn }: Located['candidates'][number]): vscode.Location {
  return new vscode.Location(vscode.Uri.file(file), new vscode.Range(line - 1, column - 1, line - 1, endColumn - 1));
}

async function reveal({ match, candidates, note }: Located): Promise<void> {
  if (candidates.length === 0) return notify(note);
  const items = candidates.map((candidate) => ({
    label: inert(`${vscode.workspace.asRelativePath(candidate.file)}:${candidate.line}`),
    description: inert(candidate.reason),
    detail: inert(candidate.preview),
    location: locationOf(candidate),
  }));
  const options = { title: 'Go to Source', placeHolder: 'Several lines could have written these bytes' };
  const chosen = match === 'certain' ? items[0] : await vscode.window.showQuickPick(items, options);
  // As a preview it would take the place of a captured session's tab.
  if (chosen)
    await vscode.window.showTextDocument(chosen.location.uri, { selection: chosen.location.range, preview: false });
}

export function registerSourceCommands({ backend }: Parts): vscode.Disposable[] {
  async function chooseFinding(title: string, argument: SessionArgument, key?: string): Promise<FindingRef | void> {
    const session = await chooseSession(backend, argument, title);
    if (!session) return;
    if (typeof key === 'string') return { session, key };
    const findings = await backend.call.findings(session);
    if (findings.length === 0) return notify('This session has no avoidable miss.');
    if (findings.length === 1) return findings[0];
    const items = findings.map((one) => ({ ...one, label: inert(one.title), description: findingCost(one) }));
    return vscode.window.showQuickPick(items, { title });
  }

  return [
    command('goToSource', async (argument: SessionArgument, key?: string) => {
      const finding = await chooseFinding('Go to Source', argument, key);
      if (finding) await reveal(await backend.call.locate(finding));
    }),
    command('copyFixPrompt', async (argument: SessionArgument, key?: string) => {
      const finding = await chooseFinding('Copy as Fix Prompt', argument, key);
      if (!finding) return;
      await vscode.env.clipboard.writeText(await backend.call.fixPrompt(finding));
      vscode.window.setStatusBarMessage('Copied the fix prompt', 4000);
    }),
  ];
}
