import * as vscode from 'vscode';
import type { SessionId } from '../inspector/worker/api.js';
import { command } from './commands.js';
import type { Parts } from './parts.js';

const SCHEME = 'warmtrace-request';

/** Holds all that finds the request again, so that the diff editor comes back after a reload. */
function requestUri(session: SessionId, turn: number): vscode.Uri {
  return vscode.Uri.from({
    scheme: SCHEME,
    path: `/turn ${turn + 1}.${SCHEME}`,
    query: JSON.stringify([session, turn]),
  });
}

export function registerRequestDiff({ backend }: Parts): vscode.Disposable[] {
  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => backend.call.requestText(...(JSON.parse(uri.query) as [SessionId, number])),
    }),
    command('openDiff', (session: SessionId, turn: number, base: number) =>
      vscode.commands.executeCommand(
        'vscode.diff',
        requestUri(session, base),
        requestUri(session, turn),
        `Turn ${base + 1} ↔ Turn ${turn + 1}`,
      ),
    ),
  ];
}
