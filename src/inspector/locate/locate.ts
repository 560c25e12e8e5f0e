import { changeTexts } from '../../core/analysis/changes.js';
import type { Session } from '../../core/analysis/session.js';
import type { Prompt } from '../../core/prompts/prompt.js';
import type { Fault } from '../fault.js';
import type { Clue } from './clue.js';
import { fieldClue, toolClue } from './name-clues.js';
import { search, type Located, type Query, type SearchOptions } from './search.js';
import { textClue } from './text-clue.js';

export type { Candidate, Located } from './search.js';

/** Finds the lines that wrote each fault, in one pass over the workspace. */
export function locate(session: Session, faults: readonly Fault[], options: SearchOptions): Promise<Located[]> {
  return search(
    faults.map((fault) => queryFor(session, fault)),
    options,
  );
}

export function queryFor(session: Session, fault: Fault): Query {
  return { clue: clueFor(session, fault), callSite: fault.worst.callSite };
}

function clueFor(session: Session, { worst, change }: Fault): Clue | null {
  if (!change) {
    const marker =
      worst.dialect === 'converse' ? 'cachePoint' : session.promptOf(worst)?.rules.marker?.split(' ').at(-1);
    const misplaced = worst.cause === 'breakpoint-misplaced' || worst.cause === 'lookback';
    return misplaced && marker ? fieldClue(marker, null) : null;
  }
  if (change.kind === 'model-changed') return fieldClue('model', worst.model);
  if (change.kind === 'params-changed' || change.kind === 'scope-changed') {
    return fieldClue(change.path.split('.').at(-1)!, change.after.replace(/^"|"$/g, ''));
  }
  // The text at a cut is the conversation's own, and says nothing of the code that cut it.
  if (change.kind === 'history-truncated' || change.kind === 'compaction') return null;
  const base = worst.parent && session.promptOf(worst.parent);
  const next = session.promptOf(worst);
  if (!base || !next) return null;
  if (change.section === 'tools') {
    const [before, after] = [toolNames(base), toolNames(next)];
    const reordered = change.kind === 'tools-reordered';
    const named = reordered
      ? after.filter((name, index) => name !== before[index])
      : [...after.filter((name) => !before.includes(name)), ...before.filter((name) => !after.includes(name))];
    if (named.length > 0) return toolClue(named, [...new Set([...before, ...after])], reordered);
  }
  const { before, after } = changeTexts(base, next, change);
  return textClue(before, after, change.kind === 'volatile-text');
}

function toolNames({ tools }: Prompt): string[] {
  return tools.flatMap((tool) => tool.name ?? []);
}
