import { sep } from 'node:path';
import * as vscode from 'vscode';
import type { Variables } from '../inspector/worker/api.js';
import { command, notify, requireTrust, run, setContext, showError } from './commands.js';
import { registerDebugging } from './debugging.js';
import { registerDoctor } from './doctor.js';
import type { Parts } from './parts.js';
import { setting, workspaceFolders } from './settings.js';
import { affectsTerminals, claimedVariables, terminalEnvironment } from './terminal-environment.js';

const REPLAN_AFTER_MS = 300;

function leftAloneText(leftAlone: Variables['leftAlone']): string {
  const text = leftAlone.map(({ name, reason }) => `${name} is left alone: ${reason}.`).join(' ');
  return workspaceFolders().reduce((shorter, folder) => shorter.replaceAll(folder + sep, ''), text);
}

const newTerminal = { 'New Terminal': () => vscode.window.createTerminal().show() };

export function registerCapture(parts: Parts): vscode.Disposable[] {
  const { context, backend, capturing } = parts;
  const collection = context.environmentVariableCollection;
  // After a restart the port may be another program's, so nothing is set until it is known to be ours.
  collection.persistent = false;
  collection.description = 'Sends model requests through the Warmtrace recorder';
  const staleTerminals = new Set<vscode.Terminal>();
  let dotenvWatcher: vscode.Disposable | undefined;
  let applied: Variables | null = null;
  let replanTimer: NodeJS.Timeout | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  /** Starts and stops happen in the order asked. */
  function inTurn(work: () => Promise<void>): Promise<void> {
    const done = queue.then(work);
    queue = done.catch(() => {});
    return done;
  }

  function apply(variables: Variables | null): void {
    // Each change marks the open terminals as out of date.
    if (JSON.stringify(applied) === JSON.stringify(variables)) return;
    const dropped = variables?.leftAlone.filter(({ name }) => applied?.set[name]) ?? [];
    applied = variables;
    if (dropped.length > 0) {
      notify(`${leftAloneText(dropped)} Open terminals still override it, so use a new one.`, newTerminal, 'warning');
    }
    collection.clear();
    for (const [name, value] of Object.entries(variables?.set ?? {})) collection.replace(name, value);
    if (variables?.nodeOptions) collection.append('NODE_OPTIONS', variables.nodeOptions);
  }

  function replanSoon(): void {
    clearTimeout(replanTimer);
    const replan = (): Promise<void> => (capturing.value ? start() : Promise.resolve());
    replanTimer = setTimeout(() => void inTurn(replan).catch(showError), REPLAN_AFTER_MS);
  }

  async function setCapturing(on: boolean): Promise<void> {
    if (on === capturing.value) return;
    dotenvWatcher?.dispose();
    if (on) {
      // A base URL that joins a .env file later must be left alone from then on.
      const watcher = vscode.workspace.createFileSystemWatcher('**/.env*');
      for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) event(replanSoon);
      dotenvWatcher = watcher;
    }
    capturing.set(on);
    setContext('capturing', on);
    await context.workspaceState.update('capturing', on);
  }

  async function start(): Promise<void> {
    await backend.call.startCapture({
      env: terminalEnvironment(),
      claimed: claimedVariables(),
      port: setting('capture.port'),
      nodeHook: setting('capture.nodeHook'),
      dist: context.asAbsolutePath('dist'),
    });
    await setCapturing(true);
  }

  async function stop(): Promise<void> {
    await backend.call.stopCapture();
    backend.variables.set(null);
    staleTerminals.clear();
    await setCapturing(false);
  }

  async function startCapture(): Promise<void> {
    requireTrust('Capture');
    // The editor restarts a terminal that has not been used.
    const used = capturing.value ? [] : vscode.window.terminals.filter(({ state }) => state.isInteractedWith);
    await inTurn(start);
    for (const terminal of used) staleTerminals.add(terminal);
    const why = staleTerminals.size > 0 ? ', since the open ones keep their old variables' : '';
    const message = `Capture is on. Run your agent in a new terminal${why}. ${leftAloneText(applied?.leftAlone ?? [])}`;
    notify(message, { ...newTerminal, 'Run Doctor': () => run('doctor') });
  }

  async function quitRecorder(): Promise<void> {
    const detail = 'Agents and terminals that were started during capture will no longer reach their providers.';
    if (!(await vscode.window.showWarningMessage('Quit the recorder?', { modal: true, detail }, 'Quit'))) return;
    await inTurn(stop);
    if (!(await backend.call.quitRecorder())) notify('The recorder was not running.');
  }

  if (vscode.workspace.isTrusted && context.workspaceState.get('capturing')) inTurn(start).catch(showError);

  return [
    command('startCapture', startCapture),
    command('stopCapture', () => inTurn(stop)),
    command('quitRecorder', quitRecorder),
    backend.variables.onChange(apply),
    vscode.window.onDidCloseTerminal((terminal) => staleTerminals.delete(terminal)),
    vscode.workspace.onDidChangeWorkspaceFolders(replanSoon),
    vscode.workspace.onDidChangeConfiguration((change) => {
      const ours = ['warmtrace.capture', 'warmtrace.recordingsFolder'].some((name) =>
        change.affectsConfiguration(name),
      );
      if (ours || affectsTerminals(change)) replanSoon();
    }),
    ...registerDebugging(parts, { start: () => inTurn(start), settled: () => queue }),
    ...registerDoctor(parts, staleTerminals),
    new vscode.Disposable(() => {
      clearTimeout(replanTimer);
      dotenvWatcher?.dispose();
    }),
  ];
}
