import type { Prompt } from '../core/prompts/prompt.js';
import type { Say } from './replies.js';

interface Schema {
  type?: string | string[];
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
}

const PLAINEST: Record<string, unknown> = {
  string: 'example',
  number: 1,
  integer: 1,
  boolean: false,
  array: [],
  null: null,
};

function plainestValue({ type = 'object', enum: choices, required = [], properties = {} }: Schema): unknown {
  const name = [type].flat()[0]!.toLowerCase();
  if (choices ?? name !== 'object') return choices ? choices[0] : PLAINEST[name];
  return Object.fromEntries(required.map((key) => [key, plainestValue(properties[key] ?? { type: 'string' })]));
}

/**
 * A model that calls one tool `rounds` times in each conversation and then stops, which keeps an agent's loop going.
 * The tool is named by the user, since the agent will really run it.
 */
export function callTool(name: string, rounds: number): (prompt: Prompt) => Say {
  return (prompt) => {
    const place = prompt.blocks.findIndex((block) => block.type === 'tool' && block.name === name);
    const done = prompt.blocks.filter((block) => block.type === 'tool_use').length;
    if (place < 0 || done >= rounds) return { text: 'Done.' };
    const tool = prompt.nodeOf(place);
    const schema = ['input_schema', 'parameters', 'parametersJsonSchema']
      .map((key) => (tool.get('function') ?? tool).get(key))
      .find(Boolean);
    return { text: '', call: { name, input: plainestValue(JSON.parse(schema?.raw ?? '{}') as Schema) as object } };
  };
}
