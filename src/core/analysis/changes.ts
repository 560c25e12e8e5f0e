import type { ParamName } from '../dialects/dialect.js';
import { shorten } from '../format.js';
import type { Section } from '../prompt.js';
import type { Prompt } from '../prompts/prompt.js';
import { CHANGE_KINDS, type Change, type ChangeKind } from '../turn.js';
import { messageChanges, systemChanges } from './message-changes.js';
import { toolChanges } from './tool-changes.js';

/** Parameters that choose whose cache is asked, with what to call them. */
const SCOPES: Partial<Record<ParamName, string>> = {
  host: 'the upstream',
  route: 'the provider behind the router',
  workspace: 'the workspace',
  account: 'the credential',
  cacheKey: 'the cache key',
  cacheSalt: 'the cache salt',
  cachedContent: 'the cached content',
};

/** Known for some requests and not for others, so that only two values can differ. */
const SOMETIMES_UNKNOWN = new Set<ParamName>(['host', 'route', 'workspace', 'account', 'attribution']);

function paramChange(base: Prompt, next: Prompt, name: ParamName, section: Section): Change {
  const [was, is] = [base.params[name], next.params[name]];
  const [before, after] = [was?.shown ?? 'unset', is?.shown ?? 'unset'];
  const { path } = (is ?? was)!;
  const values = `from ${shorten(before, 60)} to ${shorten(after, 60)}`;
  let naming: [ChangeKind, string, string] = [
    'params-changed',
    'parameter changed',
    `the parameter ${path} changed ${values}`,
  ];
  if (name === 'model') naming = ['model-changed', 'model changed', `the model changed ${values}`];
  else if (name === 'webTools') naming = ['tools-changed', 'tools changed', `the web tools changed ${values}`];
  else if (name === 'attribution') naming = ['volatile-text', 'billing line', "Claude Code's billing line changed"];
  else if (SCOPES[name])
    naming = ['scope-changed', 'scope changed', `${SCOPES[name]} changed${name === 'account' ? '' : ` ${values}`}`];
  const [kind, label, summary] = naming;
  const block = next.startOf(section);
  return {
    kind,
    label,
    summary,
    path,
    offset: is?.offset ?? null,
    baseOffset: was?.offset ?? null,
    block,
    baseBlock: base.startOf(section),
    blockCount: 0,
    baseBlockCount: 0,
    section,
    layer: section === 'messages' ? 4 : 1,
    atToken: next.estimateAt(block),
    before,
    after,
  };
}

export function differingParams(base: Prompt, next: Prompt): ParamName[] {
  return (Object.keys({ ...base.params, ...next.params }) as ParamName[]).filter((name) => {
    const [was, is] = [base.params[name], next.params[name]];
    return was?.value !== is?.value && ((was && is) || !SOMETIMES_UNKNOWN.has(name));
  });
}

/** Parameters that differ, but that the provider's rules do not name. They are blamed only for want of another cause. */
export function findSuspects(base: Prompt, next: Prompt): Change[] {
  const stripsAttribution = next.params.host?.value === 'api.anthropic.com';
  return differingParams(base, next)
    .filter((name) => next.rules.voids[name] === undefined && !(name === 'attribution' && stripsAttribution))
    .map((name) => paramChange(base, next, name, name === 'attribution' ? 'system' : 'tools'));
}

/** Every difference that breaks the prefix, in cache order. `atToken` is an unscaled estimate. */
export function findChanges(base: Prompt, next: Prompt): Change[] {
  // Codex opens a connection with an empty request, which holds no prefix to break.
  if (base.blocks.length === 0) return [];
  // Another vendor's API spells everything otherwise, which is no news.
  if (base.spelling !== next.spelling && base.facts.model !== next.facts.model) {
    return [paramChange(base, next, 'model', 'tools')];
  }
  const changes = [
    ...differingParams(base, next).flatMap((name) => {
      const section = next.rules.voids[name];
      return section ? [paramChange(base, next, name, section)] : [];
    }),
    ...toolChanges({ base, next, section: 'tools' }),
    ...systemChanges({ base, next, section: 'system' }),
    ...messageChanges({ base, next, section: 'messages' }),
  ];
  // Where a rewritten history and a parameter void the same level, the history is the more telling.
  const rank = ({ kind }: Change): number =>
    CHANGE_KINDS.indexOf(kind === 'params-changed' ? 'history-truncated' : kind);
  return changes.sort((a, b) => a.block - b.block || rank(a) - rank(b));
}

const MOST_BLOCKS_SHOWN = 40;

/** The two texts that a change's diff is made of. */
export function changeTexts(base: Prompt, next: Prompt, change: Change): { before: string; after: string } {
  if (change.blockCount + change.baseBlockCount === 0) return { before: change.before, after: change.after };
  // Moved tools read best as two lists of names.
  if (
    change.kind === 'tools-reordered' ||
    (change.section === 'tools' && change.blockCount !== change.baseBlockCount)
  ) {
    const names = (prompt: Prompt): string => prompt.tools.map(({ name }) => name).join('\n');
    return { before: names(base), after: names(next) };
  }
  const textOf = (prompt: Prompt, start: number, count: number): string => {
    const texts = Array.from({ length: Math.min(count, MOST_BLOCKS_SHOWN) }, (_, index) =>
      prompt.textOf(start + index),
    );
    return [...texts, ...(count > texts.length ? [`… and ${count - texts.length} more blocks`] : [])].join('\n');
  };
  return {
    before: textOf(base, change.baseBlock, change.baseBlockCount),
    after: textOf(next, change.block, change.blockCount),
  };
}
