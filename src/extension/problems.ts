import * as vscode from 'vscode';
import type { Problem } from '../inspector/worker/api.js';
import { inert } from './inert.js';
import type { Parts } from './parts.js';
import { locationOf } from './source-commands.js';
import { findingCost } from './wording.js';

const SOURCE = 'Warmtrace';

function diagnosticOf(problem: Problem): vscode.Diagnostic {
  const [best, ...others] = problem.located.candidates;
  const doubt = problem.located.match === 'several' ? ' This is the likeliest of several lines.' : '';
  const message = inert(`${problem.title}: ${findingCost(problem)}. ${problem.fix}${doubt}`, 1000);
  const diagnostic = new vscode.Diagnostic(locationOf(best!).range, message, vscode.DiagnosticSeverity.Warning);
  diagnostic.source = SOURCE;
  diagnostic.code = problem.cause;
  if (doubt) {
    diagnostic.relatedInformation = others.map((other) => ({ location: locationOf(other), message: 'Or this line' }));
  }
  return diagnostic;
}

/** Puts each finding on the line that wrote it, with its actions under the light bulb. */
export function registerProblems({ backend }: Parts): vscode.Disposable[] {
  const collection = vscode.languages.createDiagnosticCollection('warmtrace');
  let shown: { problem: Problem; uri: vscode.Uri; diagnostic: vscode.Diagnostic }[] = [];
  let actions: vscode.Disposable | undefined;

  const provider: vscode.CodeActionProvider = {
    provideCodeActions: (_document, _range, { diagnostics }) =>
      shown
        .filter(({ diagnostic }) => diagnostics.some(({ message }) => message === diagnostic.message))
        .flatMap(({ problem: { session, key, worst } }) => [
          { title: 'Show in Cache Inspector', command: 'warmtrace.openSession', arguments: [session, { turn: worst }] },
          { title: 'Copy as Fix Prompt', command: 'warmtrace.copyFixPrompt', arguments: [session, key] },
        ])
        .map((command) =>
          Object.assign(new vscode.CodeAction(command.title, vscode.CodeActionKind.QuickFix), { command }),
        ),
  };

  const subscription = backend.problems.onChange((problems) => {
    shown = problems.map((problem) => ({
      problem,
      uri: locationOf(problem.located.candidates[0]!).uri,
      diagnostic: diagnosticOf(problem),
    }));
    collection.clear();
    collection.set(shown.map(({ uri, diagnostic }) => [uri, [diagnostic]]));
    // Only while there is a finding, since the editor asks a provider at each move of the cursor.
    actions?.dispose();
    actions = shown.length > 0 ? vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, provider) : undefined;
  });
  return [collection, subscription, { dispose: () => void actions?.dispose() }];
}
