import { formatCount, formatDuration, formatUsd, plural } from '../format.js';
import type { ToolCall } from '../exchange.js';
import type { Cause, Change, ChangeKind } from '../turn.js';
import type { AnalysedTurn } from './analysed-turn.js';

/** A fault in words. All of it may hold captured text. */
export interface Wording {
  title: string;
  /** What happened, as a clause that a sentence can open with. */
  happened: string;
  detail: string;
  fix: string;
}

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

function nameCall({ name, detail }: ToolCall): string {
  return detail ? `${name} (${detail})` : name;
}

const PLACES = { tools: 'a tool definition', system: 'the system prompt', messages: 'an earlier message' };

const CHANGE_WORDS: Record<ChangeKind, (change: Change, turn: AnalysedTurn) => [title: string, fix: string]> = {
  'model-changed': () => [
    'Model changed',
    'Each model has its own cache. Keep one model for a thread, and give work for another model to a sub-agent with a short prompt.',
  ],
  'scope-changed': ({ path }) => [
    'Cache scope changed',
    path === 'provider'
      ? 'Pin the router to one provider for the whole conversation, with a session id or a provider order.'
      : 'Send a whole conversation with one cache key and one account, to one upstream.',
  ],
  'params-changed': ({ path }) => [
    `${path} changed`,
    `Keep ${path} the same for every turn of a thread, since it is rendered into the prompt.`,
  ],
  'tools-reordered': () => [
    'Tools reordered',
    'Sort the tools by name before each request, so that their order never depends on a map or on which server answered first.',
  ],
  'tools-changed': () => [
    'Tools changed',
    'Send the same tools on every turn. Wait for MCP servers before the first request, and load optional tools with defer_loading instead of editing the list.',
  ],
  compaction: () => [
    'Compaction',
    'A compaction is meant to flush the cache. It costs least when the cache has expired anyway, so compact after a pause, and seldom.',
  ],
  'history-truncated': () => [
    'History truncated',
    'Only append to the history. If it must shrink, cut a large part once instead of sliding a window every turn.',
  ],
  'key-order': ({ section }) => [
    `Key order in ${PLACES[section]}`,
    'Serialise schemas and tool inputs with sorted keys, or resend the very text that was sent before.',
  ],
  whitespace: ({ section }) => [
    `White space in ${PLACES[section]}`,
    'Build this text once and resend it unchanged. Look for trimming, line endings or Unicode normalisation between turns.',
  ],
  'volatile-text': ({ label, section }, { footprint }) => [
    `${capitalised(label)} in ${PLACES[section]}`,
    label === 'billing line'
      ? 'Only api.anthropic.com ignores this line. Have the gateway drop it, or set CLAUDE_CODE_ATTRIBUTION_HEADER=0.'
      : section === 'messages'
        ? `Leave a message as it was first sent, and put the new ${label} in the newest message.`
        : `Move the ${label} into the newest user message${footprint.rules.writes === 'markers' ? ', behind the cached prefix' : ''}, or fix it at the start of the session.`,
  ],
  'system-changed': () => [
    'System prompt changed',
    'Keep the system prompt fixed for a thread, and append what is new as a message.',
  ],
  'history-edited': (change, { parent }) => [
    'History edited',
    change.baseBlock === (parent?.shape?.end.position ?? 0) - 1
      ? 'Resend each message exactly as it was first sent. If the last one holds text for this turn only, put the marker in front of that text.'
      : 'Resend earlier messages exactly as they were first sent, and append corrections. Prune old results only when the cache is cold anyway.',
  ],
};

function expiry(turn: AnalysedTurn): Wording {
  const { rules, points } = turn.parent!.footprint;
  const ttlMs = points.at(-1)?.ttlMs ?? rules.ttlMs;
  const [call] = turn.parent!.toolCalls;
  const idle = formatDuration(turn.gapMs ?? 0);
  const waited = call ? `during ${idle} in ${nameCall(call)}` : `after ${idle} of waiting for the user`;
  const prewarm = turn.rates && `one pre-warm costs ${formatUsd(turn.reusable * turn.rates.read)}`;
  const sinceStart = turn.startedAt - turn.parent!.startedAt;
  const longer = rules.longTtlMs !== undefined && sinceStart < rules.longTtlMs && ttlMs < rules.longTtlMs;
  const bridges = [
    longer && `ask for the ${formatDuration(rules.longTtlMs!)} lifetime`,
    rules.writes !== 'prefix' && sinceStart < 10 * ttlMs && 'keep the cache warm with a pre-warm request while waiting',
    call && 'run slow tools in the background',
  ].filter((one) => typeof one === 'string');
  const lapse = {
    exact: `the ${formatDuration(ttlMs)} cache expired`,
    floor: `the cache, promised for ${formatDuration(ttlMs)}, expired`,
    none: 'the cache expired',
  };
  return {
    title: call ? 'Expired during a tool call' : 'Expired while idle',
    happened: `${lapse[rules.promise]} ${waited}`,
    detail:
      [call && nameCall(call), rules.writes !== 'prefix' && prewarm].filter(Boolean).join(' · ') || `idle for ${idle}`,
    fix:
      bridges.length > 0
        ? `${capitalised(bridges.join(', or '))}.`
        : 'No lifetime covers so long a pause. Compact or start a new session before resuming, so that less is written again.',
  };
}

const CHANCE_MISSES = 'Automatic caches also miss now and then for no visible reason.';

function unexplained({ footprint: { rules }, shape, provider, parent }: AnalysedTurn): Wording {
  let fix = `Set one cache key for the conversation, and check that a gateway does not rewrite requests or rotate accounts. ${CHANCE_MISSES}`;
  if (!shape)
    fix = `The log holds no request bodies. Run the agent with capture on to see whether a byte changed.${rules.writes === 'prefix' ? ` ${CHANCE_MISSES}` : ''}`;
  else if (rules.engine)
    fix =
      "The engine may have dropped it for room, or its chat template may rewrite earlier turns. Set the gateway's capacityTokens to tell which, and look at the rendered prompt.";
  else if (provider === 'openrouter')
    fix = 'Pin the router to one provider for the whole conversation, with a session id or a provider order.';
  else if (parent?.left === 0)
    fix = `Markers were sent but nothing was written. Check that a gateway passes ${rules.marker} on, and this host's minimum length.`;
  else if (rules.writes === 'markers')
    fix =
      "Check that a gateway does not rewrite requests or rotate accounts, and turn on the provider's cache diagnostics. A request sent right after the last reply can also come too soon.";
  const happened = shape
    ? 'nothing in the request explains it, but the provider read less than was cached'
    : `the provider read less than was cached${rules.promise === 'none' ? '' : ', though it had not expired'}`;
  return { title: 'Unexplained miss', happened, detail: shape ? 'no byte changed' : 'no request bodies', fix };
}

const OTHER_WORDS: Record<Exclude<Cause, ChangeKind> | 'compaction', (turn: AnalysedTurn) => Wording> = {
  expired: expiry,
  unexplained,
  compaction: () => ({
    title: 'Request for a summary',
    happened: 'the request for a summary marks less than was cached',
    detail: 'the request for a summary',
    fix: 'A compaction is meant to flush the cache, and this step of it costs little.',
  }),
  'no-breakpoint': ({ footprint: { rules } }) => ({
    title: 'No cache breakpoint',
    happened: `no ${rules.marker} marker asked ${rules.name} to cache the prompt`,
    detail: `no ${rules.marker}`,
    fix: `Put a ${rules.marker} marker on the last system block and on the newest message. If the code sets one, check that the SDK or gateway still sends it.`,
  }),
  'breakpoint-misplaced': ({ parent }) => ({
    title: 'Breakpoint misplaced',
    happened: parent
      ? 'the last marker stands in front of most of the unchanged prefix'
      : 'no marker stands at the end of the prefix that this request shares with an earlier one',
    detail: 'no marker where the shared prefix ends',
    fix: parent
      ? 'Put a marker on the newest message of every request.'
      : 'Put a marker on the last block that these requests share, in front of the part that varies.',
  }),
  lookback: ({ footprint: { rules }, shape, parent }) => ({
    title: 'Beyond the lookback',
    happened: `one turn added ${plural(shape!.end.position - parent!.shape!.end.position, 'block')}, and a marker searches only ${rules.lookback} positions back`,
    detail: `over ${rules.lookback} blocks in one turn`,
    fix: "Keep a second marker where the previous request's last marker was.",
  }),
  'fan-out': () => ({
    title: 'Parallel requests raced',
    happened: 'it was sent before the request that writes the same prefix had begun to answer',
    detail: 'sent before the first reply began',
    fix: 'Send one request first, wait for its first byte, then send the others.',
  }),
  'server-edit': ({ serverEdit }) => ({
    title: 'Server edited the prompt',
    happened: `the provider edited the prompt itself (${serverEdit})`,
    detail: serverEdit!,
    fix: 'Have the server clear context seldom and in large steps, or keep thinking blocks, with the context_management settings.',
  }),
  evicted: ({ footprint: { rules } }) => ({
    title: 'Evicted',
    happened: `${rules.name} dropped this prefix to make room for other requests`,
    detail: 'over the capacity that is set',
    fix: 'Give the engine more cache memory, or run fewer conversations on it at once.',
  }),
  'below-minimum': ({ footprint: { rules } }) => ({
    title: 'Below the minimum',
    happened: `${rules.name} caches no prefix under ${formatCount(rules.minimumTokens)} tokens for this model`,
    detail: `under ${formatCount(rules.minimumTokens)} tokens`,
    fix: 'Nothing to fix. Caching begins once the prefix is long enough.',
  }),
};

export function describeFault(turn: AnalysedTurn, cause: Cause, change: Change | null): Wording {
  if (!change) return OTHER_WORDS[cause as keyof typeof OTHER_WORDS](turn);
  const [title, fix] = CHANGE_WORDS[change.kind](change, turn);
  const byPlace =
    change.blockCount === 1 && change.baseBlockCount === 1 && change.kind !== 'key-order' && change.section !== 'tools';
  return { title, fix, happened: change.summary, detail: byPlace ? change.path : change.summary };
}
