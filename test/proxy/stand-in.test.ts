import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { startStandIn } from '../../src/demo/stand-in.js';
import { chat, claude, SYSTEM } from '../support/traffic.js';
import { closing } from './harness.js';

const call = { name: 'Read', input: { path: 'cart.ts' } };

async function clients() {
  const { url } = closing(await startStandIn({ say: () => ({ text: 'Reading.', call }) }));
  return {
    anthropic: new Anthropic({ baseURL: url, apiKey: 'dummy' }),
    openai: new OpenAI({ baseURL: `${url}/v1`, apiKey: 'dummy' }),
  };
}

test("Anthropic's SDK reads its whole and streamed replies", async () => {
  const { anthropic } = await clients();
  const first = await anthropic.messages.create(claude(1));
  const second = await anthropic.messages.stream(claude(2)).finalMessage();
  expect(second.content).toMatchObject([{ text: 'Reading.' }, call]);
  expect(first.usage.cache_creation_input_tokens).toBeGreaterThan(2000);
  expect(second.usage.cache_read_input_tokens).toBe(first.usage.cache_creation_input_tokens);
});

test("OpenAI's SDK reads its Chat and Responses streams", async () => {
  const { openai } = await clients();
  const first = await openai.chat.completions.create(chat(1));
  const second = await openai.chat.completions
    .stream(chat(2, { stream_options: { include_usage: true } }))
    .finalChatCompletion();
  expect(second.choices[0].message.tool_calls).toMatchObject([
    { function: { name: 'Read', arguments: '{"path":"cart.ts"}' } },
  ]);
  expect(second.usage.prompt_tokens_details.cached_tokens).toBe(128 * Math.floor(first.usage.prompt_tokens / 128));

  const response = await openai.responses
    .stream({ model: 'gpt-5.2', instructions: SYSTEM, input: 'Go.' })
    .finalResponse();
  expect(response.output).toMatchObject([{ content: [{ text: 'Reading.' }] }, { name: 'Read' }]);
});
