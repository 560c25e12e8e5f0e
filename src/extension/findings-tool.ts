import * as vscode from 'vscode';
import { activeSession } from './inspectors.js';
import type { Parts } from './parts.js';

/** Lets the editor's own agent ask for the findings. */
export function registerFindingsTool({ backend }: Parts): vscode.Disposable[] {
  async function answer(wanted: string | undefined): Promise<string> {
    const { rows } = backend.sessions.value;
    const session = wanted
      ? rows.find(({ title }) => title.toLowerCase().includes(wanted.toLowerCase()))?.id
      : (activeSession() ?? rows[0]?.id);
    if (session) return backend.call.findingsText(session);
    return rows.length > 0
      ? `No session has that title. The titles are: ${JSON.stringify(rows.map(({ title }) => title))}`
      : 'There is no session yet. Ask the user to run "Warmtrace: Start Capture", then their agent in a new terminal.';
  }

  const tool = vscode.lm.registerTool<{ session?: string }>('warmtrace_findings', {
    prepareInvocation: () => ({ invocationMessage: 'Reading prompt cache findings' }),
    invoke: async ({ input }) =>
      new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(await answer(input.session))]),
  });
  return [tool];
}
