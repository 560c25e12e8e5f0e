import { relative, resolve, sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { CallSite } from '../../core/exchange.js';
import { formatCount, shorten } from '../../core/format.js';
import { isInside } from '../../sources/same-run.js';
import { CONVINCING, type Clue, type Hit } from './clue.js';
import { readSource, workspaceFiles } from './workspace-files.js';

const MAX_FILES = 50_000;
const MAX_CHARACTERS = 400e6;
const MAX_CANDIDATES = 8;
/** A line is certain when it leads the next by this factor. */
const CLEAR_LEAD = 1.5;
const FAINT = CONVINCING / 4;
/** These quote prompts more often than they build them. */
const SECOND_HAND =
  /(^|\/)(tests?|__tests__|specs?|fixtures?|docs?|dist|build|out|coverage)\/|[._](test|spec)\.\w+$|(^|\/)(test_[^/]*|readme[^/]*|changelog[^/]*)$/i;

/** Lines and columns count from 1. */
export interface Candidate {
  file: string;
  /** From its workspace folder, with forward slashes. */
  relativePath: string;
  line: number;
  column: number;
  endColumn: number;
  preview: string;
  /** A clause about the line: `defines the tool`. */
  reason: string;
}

export interface Located {
  /** `several` also covers a single line that is no more than likely. */
  match: 'certain' | 'several' | 'none';
  /** Best first. */
  candidates: Candidate[];
  note: string;
}

export interface SearchOptions {
  roots: readonly string[];
  signal?: AbortSignal;
}

export interface Query {
  clue: Clue | null;
  callSite: CallSite | null;
}

interface Scored {
  candidate: Candidate;
  score: number;
}

export async function search(queries: readonly Query[], { roots, signal }: SearchOptions): Promise<Located[]> {
  const searches = queries.map((query) => ({
    ...query,
    calledFrom: query.callSite && resolve(query.callSite.file),
    found: [] as Scored[],
  }));
  let files = 0;
  let characters = 0;
  let stoppedEarly = false;
  for (const file of queries.some((query) => query.clue) ? workspaceFiles(roots) : []) {
    if ((stoppedEarly = files === MAX_FILES || characters > MAX_CHARACTERS)) break;
    if (++files % 100 === 0) await setImmediate(undefined, { signal });
    const source = readSource(file);
    if (source === null) continue;
    characters += source.length;
    for (const { clue, calledFrom, found } of searches) {
      const isCallSite = calledFrom !== null && relative(calledFrom, file) === '';
      const hits = clue?.(source, isCallSite).filter((hit) => hit.score >= FAINT) ?? [];
      if (hits.length === 0) continue;
      const relativePath = withinRoots(file, roots)!;
      const weight = isCallSite ? 1.6 : SECOND_HAND.test(relativePath) ? 0.5 : 1;
      for (const hit of hits.sort(byScore).slice(0, MAX_CANDIDATES)) {
        found.push({ candidate: candidateAt(file, relativePath, source, hit), score: hit.score * weight });
      }
    }
  }
  const limit = stoppedEarly ? ` Only the first ${formatCount(files)} files were searched.` : '';
  return searches.map(({ clue, callSite, found }) => {
    const located = rank(found, callSite && callSiteCandidate(callSite, roots), clue !== null);
    return { ...located, note: located.note + limit };
  });
}

function byScore(a: { score: number }, b: { score: number }): number {
  return b.score - a.score;
}

function rank(found: Scored[], caller: Candidate | null, searched: boolean): Located {
  const rivals: Scored[] = [];
  for (const one of found.sort(byScore)) {
    if (rivals.length === MAX_CANDIDATES || one.score < found[0]!.score / 4) break;
    if (!rivals.some((rival) => sameLine(rival.candidate, one.candidate))) rivals.push(one);
  }
  const candidates = rivals.map((rival) => rival.candidate);
  if (caller && !candidates.some((candidate) => sameLine(candidate, caller))) candidates.push(caller);
  const [best, second] = rivals;
  if (best) {
    const certain = best.score >= CONVINCING && best.score >= CLEAR_LEAD * (second?.score ?? 0);
    if (certain) return { match: 'certain', candidates, note: `This line ${best.candidate.reason}.` };
    return { match: 'several', candidates, note: second ? 'Several lines match.' : 'One line matches in part.' };
  }
  if (!searched) {
    if (caller) return { match: 'certain', candidates, note: 'This line sends the request.' };
    const note = 'No text leads to this cause. Record with the Node hook to see which line sends the request.';
    return { match: 'none', candidates, note };
  }
  const note =
    'No line in the workspace matches the change. It may come from the client, a dependency or a tool’s output.';
  return caller
    ? { match: 'several', candidates, note: `${note} This line sends the request.` }
    : { match: 'none', candidates, note };
}

function sameLine(a: Candidate, b: Candidate): boolean {
  return a.relativePath === b.relativePath && a.line === b.line && relative(a.file, b.file) === '';
}

function withinRoots(file: string, roots: readonly string[]): string | undefined {
  const root = roots.find((one) => isInside(file, one));
  return root && relative(root, file).replaceAll(sep, '/');
}

/** A recording may come from anyone, so the file that it names is read only inside the workspace. */
function callSiteCandidate({ file, line, column }: CallSite, roots: readonly string[]): Candidate | null {
  const relativePath = withinRoots(file, roots);
  const text = relativePath ? readSource(file)?.split(/\r?\n/)[line - 1] : undefined;
  if (!relativePath || text === undefined) return null;
  const endColumn = Math.max(column, text.length + 1);
  return {
    file: resolve(file),
    relativePath,
    line,
    column,
    endColumn,
    preview: previewOf(text, 0),
    reason: 'sends the request',
  };
}

function candidateAt(file: string, relativePath: string, source: string, { start, end, reason }: Hit): Candidate {
  let line = 1;
  let lineStart = 0;
  for (let at = source.indexOf('\n'); at >= 0 && at < start; at = source.indexOf('\n', at + 1))
    [line, lineStart] = [line + 1, at + 1];
  const text = source.slice(lineStart, end + 200).split(/\r?\n/, 1)[0]!;
  const column = start - lineStart + 1;
  const endColumn = Math.min(end - lineStart, text.length) + 1;
  return { file, relativePath, line, column, endColumn, preview: previewOf(text, column), reason };
}

function previewOf(line: string, column: number): string {
  return shorten((column > 100 ? `…${line.slice(column - 60)}` : line).trim(), 160);
}
