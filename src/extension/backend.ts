import { Worker } from 'node:worker_threads';
import { createBirpc, type BirpcReturn } from 'birpc';
import * as vscode from 'vscode';
import type {
  EditorCalls,
  Problem,
  SessionId,
  SessionList,
  Variables,
  WatchRow,
  WorkerCalls,
} from '../inspector/worker/api.js';
import { notify, run } from './commands.js';
import { configuration } from './settings.js';
import { Signal } from './signal.js';

/** The worker thread, which does all reading and analysis, and what it last reported. */
export class Backend implements vscode.Disposable {
  readonly call: BirpcReturn<WorkerCalls, EditorCalls>;
  readonly sessions = new Signal<SessionList>({ rows: [], more: 0 });
  readonly threads = new Signal<WatchRow[]>([]);
  readonly problems = new Signal<Problem[]>([]);
  /** Null while capture is off. */
  readonly variables = new Signal<Variables | null>(null);
  readonly captured = new vscode.EventEmitter<SessionId>();
  readonly pages = new Map<number, { post(message: string): void; load(): void }>();
  readonly #worker: Worker;
  readonly #subscriptions: vscode.Disposable[];

  constructor(context: vscode.ExtensionContext) {
    const log = vscode.window.createOutputChannel('Warmtrace', { log: true });
    const calls: EditorCalls = {
      sessionsChanged: (list) => this.sessions.set(list),
      watchChanged: (rows) => this.threads.set(rows),
      problemsChanged: (problems) => this.problems.set(problems),
      captured: (session) => this.captured.fire(session),
      variablesChanged: (variables) => this.variables.set(variables),
      reloadPage: (page) => this.pages.get(page)?.load(),
      toPage: (page, message) => this.pages.get(page)?.post(message),
      inform: (message) => notify(message),
      warn: (message) => notify(message, {}, 'warning'),
      log: (message) => log.error(message),
      openDiff: async (session, turn, base) => run('openDiff', session, turn, base),
      goToSource: async ({ session, key }) => run('goToSource', session, key),
      keepWarm: async (thread) => run('keepWarm', thread),
      exportSession: async (session) => run('exportSession', session),
      doctor: async () => run('doctor'),
    };
    this.#worker = new Worker(context.asAbsolutePath('dist/worker.js'), { workerData: configuration() });
    this.call = createBirpc<WorkerCalls, EditorCalls>(calls, {
      post: (message) => this.#worker.postMessage(message),
      on: (listener) => this.#worker.on('message', listener),
      eventNames: ['fromPage', 'closePage'],
      timeout: -1,
    });
    this.#worker.on('error', (error) => {
      log.error(error);
      this.call.$close(error);
      const reload = (): unknown => vscode.commands.executeCommand('workbench.action.reloadWindow');
      const message = `Warmtrace's analysis has stopped; your agents are not affected. ${error.message}`;
      notify(message, { 'Reload Window': reload }, 'warning');
    });
    const configure = (): void => void this.call.configure(configuration());
    this.#subscriptions = [
      log,
      vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('warmtrace') && configure()),
      vscode.workspace.onDidChangeWorkspaceFolders(configure),
    ];
  }

  dispose(): void {
    for (const subscription of this.#subscriptions) subscription.dispose();
    void this.#worker.terminate();
  }
}
