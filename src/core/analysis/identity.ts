import type { RequestFacts } from '../dialects/dialect.js';
import type { Exchange } from '../exchange.js';

/** What a client says about where a request belongs. */
export interface Identity {
  /** Null where the client sends no ids. */
  session: string | null;
  /** Empty on the main thread. */
  agent: string;
  name: string | null;
  purpose: 'turn' | 'compaction' | 'side-call';
}

export function identityOf({ logged, requestHeaders: headers }: Exchange, ids: RequestFacts['ids']): Identity {
  if (logged) {
    const { sessionId = '', threadId = '', threadName = null, sideCall } = logged;
    return { session: sessionId, agent: threadId, name: threadName, purpose: sideCall ? 'side-call' : 'turn' };
  }
  const own =
    headers['x-claude-code-session-id'] ??
    ids?.session ??
    headers['session-id'] ??
    headers['session_id'] ??
    headers['x-session-id'];
  // An opencode child has a session id of its own and names its parent's.
  const session = headers['x-parent-session-id'] ?? own ?? null;
  const agent = headers['x-claude-code-agent-id'] ?? ids?.thread ?? headers['thread-id'] ?? own ?? '';
  const compaction =
    headers['x-claude-code-request-class'] === 'compaction' ||
    /"request_kind":\s*"compaction"/.test(ids?.metadata ?? headers['x-codex-turn-metadata'] ?? '');
  return {
    session,
    agent: agent === session ? '' : agent,
    name: headers['x-openai-subagent'] ?? null,
    purpose: compaction ? 'compaction' : 'turn',
  };
}
