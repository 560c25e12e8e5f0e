/** The extension's worker thread. All reading and analysis happens here, so that the extension host never waits. */
import { inspect } from 'node:util';
import { parentPort, workerData } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import type { Configuration, EditorCalls } from './api.js';
import { workerCalls, type WorkerCalls } from './calls.js';
import { Workspace } from './workspace.js';

const port = parentPort!;
const calls = {} as WorkerCalls;
const editor = createBirpc<EditorCalls, WorkerCalls>(calls, {
  post: (message) => port.postMessage(message),
  on: (listener) => port.on('message', listener),
  eventNames: ['toPage', 'sessionsChanged', 'watchChanged', 'problemsChanged'],
  timeout: -1,
});
// A fault in one session's analysis must not end the countdowns of the others.
process.on('uncaughtException', (error) => void editor.log(inspect(error)));

const workspace = new Workspace(editor);
workspace.configure(workerData as Configuration);
Object.assign(calls, workerCalls(workspace));
