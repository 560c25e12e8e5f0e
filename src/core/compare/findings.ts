import type { Finding } from '../turn.js';

export interface FindingFate {
  state: 'gone' | 'new' | 'remains';
  /** From the later run, unless it is gone. */
  finding: Finding;
  before: Finding | null;
  after: Finding | null;
}

/** Pairs the findings of two runs: new ones first, then those that remain, then those that are gone. */
export function findingFates(before: readonly Finding[], after: readonly Finding[]): FindingFate[] {
  const earlier = new Map(before.map((finding) => [finding.key, finding]));
  const later = new Set(after.map((finding) => finding.key));
  const present = after.map((finding): FindingFate => {
    const match = earlier.get(finding.key) ?? null;
    return { state: match ? 'remains' : 'new', finding, before: match, after: finding };
  });
  const gone = before
    .filter((finding) => !later.has(finding.key))
    .map((finding): FindingFate => ({ state: 'gone', finding, before: finding, after: null }));
  return [...present.filter((fate) => !fate.before), ...present.filter((fate) => fate.before), ...gone];
}
