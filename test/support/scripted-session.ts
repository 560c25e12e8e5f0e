// Recordings whose misses a test chooses, turn by turn.
import { RecordingWriter } from '../../src/recording/writer.js';
import { agentLoop, LOOP_START, type LoopOptions } from './loop.js';

export interface Step {
  /** Edits a copy of the request. */
  edit?: (request) => void;
  /** Tokens read; by default all that the turn before left. */
  read?: number;
  /** Since the turn before began. */
  afterMs?: number;
  status?: number;
}

export const stamped = (time: string) => (request) => (request.system[0].text += `\nCurrent time: ${time}\nBe brief.`);

/** Returns a function that appends the loop's next turn to `file`, and returns that turn's body. */
export function scriptedSession(file: string, options: Partial<LoopOptions> & { start?: number; title?: string } = {}) {
  const { start = LOOP_START, title = 'agent.ts', ...loop } = options;
  const writer = new RecordingWriter(file, { title });
  const requests = agentLoop({ turns: Infinity, stepBytes: 2000, ...loop });
  let [time, cached, count] = [start, 0, 0];
  let unanswered;
  return ({ edit, read = cached, afterMs = 6000, status = 200 }: Step = {}) => {
    const next = unanswered ?? requests.next().value;
    unanswered = status === 200 ? undefined : next;
    const request = edit ? structuredClone(next) : next;
    edit?.(request);
    const body = Buffer.from(JSON.stringify(request));
    const prompt = Math.round(body.length / 4);
    const reply = {
      id: `msg_${count++}`,
      type: 'message',
      model: request.model,
      content: [{ type: 'tool_use', id: 'toolu_0', name: 'Bash', input: { command: 'npm run build' } }],
      usage: {
        input_tokens: 3,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: prompt - read,
        output_tokens: 90,
      },
    };
    const failure = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
    if (count > 1) time += afterMs;
    if (status === 200) cached = prompt;
    writer.append({
      method: 'POST',
      url: 'https://api.anthropic.com/v1/messages',
      requestHeaders: {},
      request: body,
      status,
      responseHeaders: { 'content-type': 'application/json' },
      response: Buffer.from(JSON.stringify(status === 200 ? reply : failure)),
      startedAt: time,
      firstByteAt: time + 400 + Math.round((prompt - read) / 25),
      endedAt: time + 2000,
    });
    return body;
  };
}

/** Forty turns: an expiry at 12, an error and its retry at 20 and 21, and a timestamp from 30 to 32. */
export function writeStory(file: string, options = {}) {
  const next = scriptedSession(file, options);
  const stepOf = (turn: number): Step => {
    if (turn === 12) return { afterMs: 400_000, read: 0 };
    if (turn === 20) return { status: 529 };
    if (turn < 30) return {};
    return { edit: stamped(`2027-01-02T09:02:${Math.min(turn, 32)}Z`), read: turn <= 32 ? 0 : undefined };
  };
  return Array.from({ length: 40 }, (_, index) => next(stepOf(index + 1)));
}
