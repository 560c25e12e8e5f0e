import * as vscode from 'vscode';
import { InputError } from '../core/input-error.js';
import type { SessionId } from '../inspector/worker/api.js';
import { isPair } from '../inspector/worker/session-id.js';
import type { Backend } from './backend.js';
import { inert } from './inert.js';
import { activeSession, sessionOf } from './inspectors.js';
import { describeSession } from './wording.js';

/** What a command gets from the tree, from another extension, or from the palette. */
export type SessionArgument = SessionId | vscode.Uri | undefined;

/** With `except`, it offers the sessions that this one can be compared with. */
export async function pickSession(backend: Backend, title: string, except?: SessionId): Promise<SessionId | undefined> {
  const rows = backend.sessions.value.rows.filter(({ id }) => !except || (id !== except && !isPair(id)));
  if (rows.length === 0) {
    throw new InputError(`There is no ${except ? 'other ' : ''}session yet. Start capture or open a file.`);
  }
  const items = rows.map((row) => ({
    id: row.id,
    label: inert(row.title),
    description: `${row.format} · ${describeSession(row)}`,
  }));
  return (await vscode.window.showQuickPick(items, { title, matchOnDescription: true }))?.id;
}

/** The session that a command is meant for. Undefined if the user cancels. */
export async function chooseSession(
  backend: Backend,
  argument: SessionArgument,
  title: string,
): Promise<SessionId | undefined> {
  if (argument instanceof vscode.Uri) return sessionOf(argument);
  const { rows } = backend.sessions.value;
  return argument ?? activeSession() ?? (rows.length === 1 ? rows[0]!.id : pickSession(backend, title));
}
