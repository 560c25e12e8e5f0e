import * as vscode from 'vscode';
import { command } from './commands.js';
import type { Parts } from './parts.js';
import { setting } from './settings.js';
import { terminalEnvironment } from './terminal-environment.js';
import { TextPage } from './text-page.js';

export function registerDoctor({ backend }: Parts, stale: Set<vscode.Terminal>): vscode.Disposable[] {
  const page = new TextPage('warmtrace-doctor', 'Warmtrace Doctor');
  async function doctor(): Promise<void> {
    const variables = backend.variables.value;
    const env = { ...terminalEnvironment(), ...variables?.set };
    env.NODE_OPTIONS = (env.NODE_OPTIONS ?? '') + (variables?.nodeOptions ?? '');
    const options = { env, port: setting('capture.port'), staleTerminals: [...stale].map(({ name }) => name) };
    const progress = { location: vscode.ProgressLocation.Window, title: 'Running the doctor' };
    const report = await vscode.window.withProgress(progress, () =>
      backend.call.doctor(options, variables?.leftAlone ?? []),
    );
    await page.show(`Why do I see nothing? The variables are those of a new terminal.\n\n${report}\n`);
  }
  return [page, command('doctor', doctor)];
}
