import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { command, requireTrust } from './commands.js';
import { launchEnvironment } from './launch-environment.js';
import type { Parts } from './parts.js';

interface CaptureControl {
  start(): Promise<void>;
  /** Waits for a start that is under way, as after a reload. */
  settled(): Promise<unknown>;
}

/** The debuggers that start a program with `env`. Node's arrives as `pwa-node`. */
const TAKES_ENV = /node|python|debugpy|bun|deno/;

async function envFileText(
  folder: vscode.WorkspaceFolder | undefined,
  { envFile }: vscode.DebugConfiguration,
): Promise<string> {
  if (typeof envFile !== 'string') return '';
  return readFile(resolve(folder?.uri.fsPath ?? '', envFile), 'utf8').catch(() => '');
}

/** A program in the debug console gets no terminal variables, so they go into its launch configuration. */
export function registerDebugging({ backend }: Parts, capture: CaptureControl): vscode.Disposable[] {
  return [
    vscode.debug.registerDebugConfigurationProvider('*', {
      async resolveDebugConfigurationWithSubstitutedVariables(folder, launch) {
        if (launch.request !== 'launch' || !TAKES_ENV.test(launch.type)) return launch;
        await capture.settled();
        const variables = backend.variables.value;
        if (!variables) return launch;
        const own = (launch.env ?? {}) as Record<string, string | null>;
        return { ...launch, env: launchEnvironment(variables, own, await envFileText(folder, launch), process.env) };
      },
    }),
    command('debug', async () => {
      requireTrust('Debugging with capture');
      await capture.start();
      await vscode.commands.executeCommand('workbench.action.debug.start');
    }),
  ];
}
