import * as vscode from 'vscode';
import { InputError, messageOf } from '../core/input-error.js';
import { inert } from './inert.js';

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(inert(messageOf(error)));
}

/** Shows a failure itself, since the editor would turn links in the message into buttons. */
export function command<Args extends unknown[]>(name: string, run: (...args: Args) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`warmtrace.${name}`, async (...args: Args) => {
    try {
      await run(...args);
    } catch (error) {
      showError(error);
    }
  });
}

export function run(name: string, ...args: unknown[]): Thenable<void> {
  return vscode.commands.executeCommand(`warmtrace.${name}`, ...args);
}

export function setContext(name: string, value: boolean): void {
  void vscode.commands.executeCommand('setContext', `warmtrace.${name}`, value);
}

/** Shows a message with a button for each action, and does not wait for it. */
export function notify(message: string, actions: Record<string, () => unknown> = {}, level?: 'warning'): void {
  const show = level ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  Promise.resolve(show(inert(message, 1000), ...Object.keys(actions)))
    .then((choice) => choice && actions[choice]?.())
    .catch(showError);
}

/** Hiding a command does not keep it from being called. */
export function requireTrust(action: string): void {
  if (!vscode.workspace.isTrusted) throw new InputError(`${action} needs a trusted workspace. Viewing does not.`);
}
