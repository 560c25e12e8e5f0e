import * as vscode from 'vscode';
import { formatCount } from '../core/format.js';
import type { SessionId, SessionRow, WatchRow } from '../inspector/worker/api.js';
import { command, setContext } from './commands.js';
import { mattersMost, nextTier } from './countdown.js';
import { inert } from './inert.js';
import type { Parts } from './parts.js';
import { PlainTree, type TreeRow } from './plain-tree.js';
import { describeSession, sessionTooltip } from './wording.js';

const PAGE_SIZE = 50;
const MOST_OPENED = 20;

function treeRow(row: SessionRow, thread: WatchRow | undefined, now: number): TreeRow {
  const losing = Boolean(row.totals?.avoidableUsd ?? row.totals?.misses);
  return {
    id: row.id,
    label: inert(row.title, 32),
    description: describeSession(row, thread, now),
    tooltip: sessionTooltip(row),
    icon: row.problem ? 'warning' : thread ? 'circle-large-filled' : 'circle-large-outline',
    color: thread && (losing ? 'charts.red' : 'charts.green'),
    contextValue: `session.${row.origin}`,
    command: { command: 'warmtrace.openSession', title: 'Open', arguments: [row.id] },
  };
}

export function registerSessionsView({ context, backend, inspectors, ticker }: Parts): vscode.Disposable[] {
  const tree = new PlainTree('sessions');
  let all = false;
  let limit = PAGE_SIZE;
  let opened = context.workspaceState.get<SessionId[]>('opened', []);

  const list = (): void => void backend.call.list({ all, opened, limit, visible: tree.view.visible });

  function draw(): void {
    if (!tree.view.visible) return;
    const { rows, more } = backend.sessions.value;
    const { now, rows: threads } = ticker.value;
    const running = threads.filter((thread) => nextTier(thread, now));
    const threadOf = ({ id }: SessionRow): WatchRow | undefined =>
      mattersMost(
        running.filter(({ session }) => session === id),
        now,
      );
    const moreRow: TreeRow = {
      id: 'more',
      label: `${formatCount(more)} more…`,
      icon: 'ellipsis',
      command: { command: 'warmtrace.listMoreSessions', title: 'List More' },
    };
    tree.show([...rows.map((row) => treeRow(row, threadOf(row), now)), ...(more > 0 ? [moreRow] : [])]);
  }

  async function setScope(everywhere: boolean): Promise<void> {
    all = everywhere;
    limit = PAGE_SIZE;
    tree.view.description = all ? 'all workspaces' : undefined;
    setContext('listingAll', all);
    list();
    await vscode.commands.executeCommand('warmtrace.sessions.focus');
  }

  function setOpened(first: SessionId[], without: SessionId): void {
    opened = [...first, ...opened.filter((id) => id !== without)].slice(0, MOST_OPENED);
    void context.workspaceState.update('opened', opened);
    list();
  }

  list();
  const firstList = backend.sessions.onChange(() => {
    setContext('listed', true);
    firstList.dispose();
  });
  return [
    tree,
    backend.sessions.onChange(draw),
    ticker.onChange(draw),
    tree.view.onDidChangeVisibility(() => {
      list();
      draw();
    }),
    inspectors.opened.event((session) => {
      if (!backend.sessions.value.rows.some(({ id }) => id === session)) setOpened([session], session);
    }),
    command('listAllSessions', () => setScope(true)),
    command('listWorkspaceSessions', () => setScope(false)),
    command('listMoreSessions', () => {
      limit += PAGE_SIZE;
      list();
    }),
    command('forgetSession', (session: SessionId) => setOpened([], session)),
  ];
}
