import { plural, shorten } from '../format.js';
import type { Change } from '../turn.js';
import { editChange, structuralChange, type Sides } from './change-parts.js';

const MOST_EDITS = 8;

function listed(names: string[]): string {
  const shown = names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} more`] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join();
}

/** Clients prefix an MCP server's tools with its name, as in `mcp__github__search`. */
function cameOrWent(names: string[], verb: string): string[] {
  const byServer = new Map<string | undefined, string[]>();
  for (const name of names) {
    const server = /^mcp__(.+?)__|^mcp_([^_]+)_/.exec(name)?.slice(1).join('');
    if (!byServer.get(server)?.push(name)) byServer.set(server, [name]);
  }
  return [...byServer].map(([server, tools]) => {
    const subject = server
      ? `${plural(tools.length, 'tool')} of the MCP server ${server}`
      : `the tool${tools.length > 1 ? 's' : ''} ${listed(tools)}`;
    return `${subject} ${tools.length > 1 ? 'were' : 'was'} ${verb}`;
  });
}

export function toolChanges(sides: Sides): Change[] {
  const { base, next } = sides;
  const [was, is] = [base.tools, next.tools];
  if (was.length === is.length && was.every((tool, index) => tool.hash === is[index]!.hash)) return [];

  const [oldNames, names] = [was, is].map((tools) => tools.map(({ name }) => name ?? '')) as [string[], string[]];
  const oldPlaces = new Map(oldNames.map((name, index) => [name, index]));
  const oldHashes = new Set(was.map(({ hash }) => hash));
  const changes = is
    .flatMap((tool, index) => (!oldHashes.has(tool.hash) && oldPlaces.has(names[index]!) ? [index] : []))
    .slice(0, MOST_EDITS)
    .map((index) => editChange(sides, base.toolsStart + oldPlaces.get(names[index]!)!, next.toolsStart + index));

  let first = 0;
  while (first < was.length && oldNames[first] === names[first]) first++;
  // Tools of one name, in two namespaces, can change places too.
  if (first === was.length && first === is.length)
    first = changes.length > 0 ? -1 : is.findIndex((tool, at) => tool.hash !== was[at]!.hash);
  if (first < 0) return changes;

  let same = 0;
  while (first + same < Math.min(was.length, is.length) && was.at(-1 - same)!.hash === is.at(-1 - same)!.hash) same++;
  const span = {
    baseBlock: base.toolsStart + first,
    block: next.toolsStart + first,
    baseBlockCount: was.length - first - same,
    blockCount: is.length - first - same,
  };
  const present = new Set(names);
  const events = [
    ...cameOrWent(
      names.filter((name) => !oldPlaces.has(name)),
      'added',
    ),
    ...cameOrWent(
      oldNames.filter((name) => !present.has(name)),
      'removed',
    ),
  ];
  if (events.length > 0 || was.length !== is.length) {
    const summary = shorten(events.join(', and '), 400) || 'a tool is listed a different number of times';
    return [structuralChange(sides, span, { kind: 'tools-changed', label: 'tools changed', summary }), ...changes];
  }
  const moved = names.filter((name, index) => name !== oldNames[index]);
  const summary =
    moved.length === 2
      ? `the tools ${listed(moved)} swapped places`
      : `the tools came in another order, with ${names[first]} where ${oldNames[first]} was`;
  return [structuralChange(sides, span, { kind: 'tools-reordered', label: 'tools reordered', summary }), ...changes];
}
