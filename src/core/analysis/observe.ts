import type { Reply } from '../dialects/dialect.js';
import { dialectOfPath } from '../dialects/endpoints.js';
import { dialectOfBody, readReply } from '../dialects/index.js';
import type { DialectId, Exchange } from '../exchange.js';
import { shorten } from '../format.js';
import { parseTree } from '../json/tree.js';
import { MAX_BODY_BYTES } from '../limits.js';
import type { Params } from '../prompts/prompt.js';
import type { Turn } from '../turn.js';

/** Endpoints that take a prompt and run no model on it. */
const NO_TURN =
  /count.?tokens|input_tokens|tokenize|apply-template|embed|moderations|batches|rerank|images|audio|evals/i;

/** Null for an exchange that is no model request. */
export function dialectOf({ logged, url, method, request, status }: Exchange): DialectId | null {
  if (logged) return logged.dialect;
  const hasBody = request !== null && request.length > 0;
  if (!hasBody && (method !== 'POST' || status === 101)) return null;
  const byPath = dialectOfPath(url);
  if (byPath ?? (!hasBody || NO_TURN.test(url) || request.length > MAX_BODY_BYTES)) return byPath;
  try {
    const root = parseTree(request.slice());
    return (root.get('model') ?? root.get('modelId') ?? url === '') ? dialectOfBody(root) : null;
  } catch {
    return null;
  }
}

export function replyOf(exchange: Exchange, dialect: DialectId): Reply {
  const { logged } = exchange;
  if (!logged) return readReply(dialect, exchange);
  return {
    id: logged.replyId,
    model: logged.model,
    usage: logged.usage ?? undefined,
    rawUsage: logged.usage,
    toolCalls: [],
  };
}

/** The parameters that are not in the body. */
export function outerParams(
  { requestHeaders, responseHeaders, account }: Exchange,
  host: string,
  reply: Reply,
): Params {
  const values = [
    ['host', 'upstream', host],
    ['account', 'credential', account],
    ['route', 'provider', reply.route],
    ['workspace', 'workspace', responseHeaders['anthropic-workspace-id'] ?? responseHeaders['openai-organization']],
    [
      'betas',
      'anthropic-beta',
      requestHeaders['anthropic-beta']
        ?.split(/\s*,\s*/)
        .sort()
        .join(', '),
    ],
  ] as const;
  return Object.fromEntries(
    values
      .filter(([, , value]) => typeof value === 'string' && value !== '')
      .map(([name, path, value]) => [
        name,
        { path, value, shown: name === 'account' ? 'a credential' : value, offset: null },
      ]),
  );
}

/** `unreadable` says why the request could not be parsed. */
export function outcomeOf(
  exchange: Exchange,
  reply: Reply,
  unreadable: string | null,
): Pick<Turn, 'outcome' | 'problem'> {
  const { status, cutOff, problem, request, logged } = exchange;
  const refused = status !== null && status >= 400;
  if (unreadable !== null) return { outcome: 'unreadable', problem: unreadable };
  if (problem && !request && !logged && !refused) return { outcome: 'unreadable', problem };
  if (refused || reply.error !== undefined || (problem && status === null && !cutOff)) {
    const said = reply.error ?? problem ?? exchange.response.toString('utf8', 0, 200).trim();
    return { outcome: 'error', problem: `${refused ? `HTTP ${status}${said && ': '}` : ''}${shorten(said, 300)}` };
  }
  // A client often hangs up on the last event, before the stream's formal end.
  const answered = !logged && reply.usage !== undefined && !reply.unfinished;
  if (reply.unfinished || (cutOff && !answered)) {
    const who = { client: 'The agent hung up', upstream: 'The upstream broke off', none: 'The stream stopped' }[
      cutOff ?? 'none'
    ];
    return { outcome: 'aborted', problem: `${who} before the reply was complete.` };
  }
  return { outcome: 'complete', problem: null };
}
