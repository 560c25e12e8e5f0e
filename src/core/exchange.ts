import type { Body } from './bytes/body.js';

/** Lower-case names. Credentials are already gone. */
export type Headers = Readonly<Record<string, string>>;

export type DialectId = 'anthropic' | 'openai-chat' | 'openai-responses' | 'gemini' | 'converse';

/** Tokens written to the cache for one lifetime. */
export interface Write {
  /** Null where the reply does not say. */
  ttlMs: number | null;
  tokens: number;
}

/** A reply's counters, the same for every provider. */
export interface Usage {
  /** Includes `read` and `write`. */
  prompt: number;
  read: number;
  /** Null where the provider counts no writes. */
  write: number | null;
  /** Includes reasoning. */
  output: number;
  /** `write` by lifetime, where the reply splits it. */
  writes?: Write[];
}

/** A tool that a reply asked for, with a short hint of its input such as `npm run build`. */
export interface ToolCall {
  name: string;
  detail: string | null;
}

/** What an agent's own log says of a request, in place of the reply and headers that it does not keep. */
export interface Logged {
  dialect: DialectId;
  model: string;
  usage: Usage | null;
  /** The provider's id for the reply. A reply seen twice is counted once. */
  replyId?: string;
  sessionId?: string;
  /** Absent on the main thread. */
  threadId?: string;
  threadName?: string;
  /** The history was compacted since the thread's previous request. */
  compacted?: boolean;
  /** A call beside the conversation, such as a title. */
  sideCall?: boolean;
  toolCalls?: ToolCall[];
  /** The request is given without its cache markers. */
  markersUnknown?: boolean;
}

/** A line of the user's code. Lines and columns count from 1. */
export interface CallSite {
  file: string;
  line: number;
  column: number;
}

/**
 * One request and its reply. Each `response.create` message of a WebSocket is an exchange of its own, whose reply is
 * the events that answered it, one JSON object a line.
 */
export interface Exchange {
  /** The file that holds it. */
  file: string;
  /** Zero-based place in that file. */
  entry: number;
  method: string;
  /** Where the agent meant it to go. May be a bare path, or empty where unknown. */
  url: string;
  requestHeaders: Headers;
  /** Without content encoding. Null where the source kept none. */
  request: Body | null;
  /** The body was put together again from parsed data, so its whitespace and escapes are not the wire's. */
  rebuilt?: boolean;
  /** Null where no reply began or none is known. */
  status: number | null;
  responseHeaders: Headers;
  /** Without content encoding: JSON, server-sent events, JSON lines or Bedrock's binary frames. */
  response: Buffer;
  /** Milliseconds since 1970. NaN where the source has no times. */
  startedAt: number;
  firstByteAt: number | null;
  endedAt: number | null;
  /** Who ended the exchange early. */
  cutOff?: 'client' | 'upstream';
  /** Why a body cannot be read or the upstream was not reached, as a sentence. */
  problem?: string;
  /** A salted fingerprint of the credential. */
  account?: string;
  callSite?: CallSite;
  /** Sent by Keep Warm, not by the agent. */
  keepWarm?: boolean;
  /** The user chose to compare it with the turn before, whatever the two hold. */
  followsPrevious?: boolean;
  logged?: Logged;
}
