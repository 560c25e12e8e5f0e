import type { Exchange } from '../exchange.js';
import type { Prompt } from '../prompts/prompt.js';
import type { Change } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';

const NOWHERE = {
  offset: null,
  baseOffset: null,
  block: 0,
  baseBlock: 0,
  blockCount: 0,
  baseBlockCount: 0,
  atToken: 0,
};

/** The changes that can be told without bodies. */
export function loggedChanges({ logged }: Exchange, model: string, parent: AnalysedTurn | null): Change[] {
  const changes: Change[] = [];
  if (parent && parent.model !== model) {
    const summary = `the model changed from ${parent.model} to ${model}`;
    changes.push({
      ...NOWHERE,
      kind: 'model-changed',
      label: 'model changed',
      summary,
      path: 'model',
      section: 'tools',
      layer: 1,
      before: parent.model,
      after: model,
    });
  }
  if (parent && logged?.compacted) {
    const summary = 'the history was compacted';
    changes.push({
      ...NOWHERE,
      kind: 'compaction',
      label: 'compaction',
      summary,
      path: 'messages',
      section: 'messages',
      layer: 4,
      before: '',
      after: '',
    });
  }
  return changes;
}

const STRIPS_THINKING = /opus-4(?![-.][5-9])|sonnet-4(?![-.][6-9])|3-7-sonnet|haiku-4/;

/** Older Claude models drop earlier thinking once the user speaks again, though the request still holds it. */
export function strippedThinking({ blocks, facts }: Prompt, parent: AnalysedTurn | null): string | null {
  const before = parent?.shape?.end.position;
  if (before === undefined || !STRIPS_THINKING.test(facts.model)) return null;
  const added = blocks.slice(before);
  const userSpoke = added.some(({ role }) => role === 'user') && added.every(({ type }) => type !== 'tool_result');
  return userSpoke && blocks.slice(0, before).some(({ type }) => type === 'thinking')
    ? 'this model drops earlier thinking blocks at each new user message'
    : null;
}
