import { setTimeout as sleep } from 'node:timers/promises';
import type { Prompt } from '../core/prompts/prompt.js';
import type { Say } from './replies.js';
import { ENVIRONMENT, EXPLORER_INSTRUCTIONS, INSTRUCTIONS, PROJECT_NOTES, toolOf, toolResult } from './shop.js';

/** A lifetime that no real provider offers, so that an expiry fits into the demo. */
const SHORT_TTL = '5s';
const BUILD_MS = 6200;
const TOOL_MS = 250;

const read = (file: string): Say['call'] => ({ name: 'Read', input: { path: `src/${file}.ts` } });
const grep = (query: string): Say['call'] => ({ name: 'Grep', input: { query } });

const MAIN_CALLS = [
  read('checkout'),
  read('cart'),
  grep('applyCoupon'),
  read('coupon'),
  { name: 'Agent', input: { subagent_type: 'explore' } },
  read('tax'),
  { name: 'Bash', input: { command: 'npm run build' } },
  ...['invoice', 'refund', 'price', 'order', 'stock', 'shipment', 'customer'].map(read),
];
const EXPLORER_CALLS = [grep('roundTax'), read('rounding')];

/** The steps of the main loop at which each thing happens. */
const AFTER_BUILD = 7;
const TIMESTAMP_FROM = 10;
const REORDER_FROM = 13;

/** The stand-in's side of the story. */
export function demoModel(prompt: Prompt): Say {
  const calls = prompt.tools.length > 2 ? MAIN_CALLS : EXPLORER_CALLS;
  const call = calls[prompt.blocks.filter(({ type }) => type === 'tool_use').length];
  return { text: call ? '' : 'Coupons are applied after tax. They should come before it.', call };
}

interface ContentBlock {
  type: string;
  id?: string;
  name?: string;
  text?: string;
}

interface Head {
  tools: object[];
  system: string;
  ttl: string;
}

const READ = toolOf('Read', 'Reads a file.', 'path');
const GREP = toolOf('Grep', 'Searches files.', 'query');
const OTHER_TOOLS = [
  toolOf('Bash', 'Runs a command.', 'command'),
  toolOf('Agent', 'Starts a sub-agent.', 'subagent_type'),
];

function mainHead(step: number): Head {
  const clock = step >= TIMESTAMP_FROM ? `\nCurrent time: ${new Date().toISOString()}` : '';
  return {
    tools: [...(step >= REORDER_FROM ? [GREP, READ] : [READ, GREP]), ...OTHER_TOOLS],
    system: `${INSTRUCTIONS}${clock}\nAnswer briefly.`,
    ttl: step < AFTER_BUILD ? SHORT_TTL : '5m',
  };
}

async function loop(
  baseUrl: string,
  task: string,
  headAt: (step: number) => Head,
  signal?: AbortSignal,
): Promise<string> {
  const text = (value: string): object => ({ type: 'text', text: value });
  const history = [{ role: 'user', content: [PROJECT_NOTES, ENVIRONMENT, task].map(text) }];
  for (let step = 0; ; step++) {
    const { tools, system, ttl } = headAt(step);
    const markLast = (blocks: object[]): object[] =>
      blocks.with(-1, { ...blocks.at(-1), cache_control: { type: 'ephemeral', ttl } });
    const messages = history.with(-1, { role: 'user', content: markLast(history.at(-1)!.content) });
    const request = {
      model: 'claude-sonnet-4-6',
      max_tokens: 1024,
      tools: markLast(tools),
      system: markLast([text(system)]),
      messages,
    };
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`${baseUrl}/v1/messages`, {
      method: 'POST',
      headers,
      body: JSON.stringify(request),
      signal,
    });
    const { content } = (await response.json()) as { content: ContentBlock[] };
    const call = content.find(({ type }) => type === 'tool_use');
    if (!call) return content[0]!.text!;

    await sleep(call.name === 'Bash' ? BUILD_MS : TOOL_MS, undefined, { signal });
    const explorerHead = (): Head => ({ tools: [READ, GREP], system: EXPLORER_INSTRUCTIONS, ttl: '5m' });
    const result =
      call.name === 'Agent'
        ? await loop(baseUrl, 'Find where tax is rounded.', explorerHead, signal)
        : toolResult(step + task.length);
    history.push(
      { role: 'assistant', content },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: call.id, content: result }] },
    );
  }
}

/** An agent loop that starts healthy, calls a sub-agent, outwaits its cache, and then picks up two classic faults. */
export async function runDemoAgent(baseUrl: string, signal?: AbortSignal): Promise<void> {
  await loop(baseUrl, 'Totals at checkout are off by a few cents. Find out why.', mainHead, signal);
}
