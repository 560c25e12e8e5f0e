import type { DialectId } from '../exchange.js';

const ENDPOINTS: [RegExp, DialectId][] = [
  [/(?<!\/threads\/[^/]+)\/messages$/, 'anthropic'],
  [/\/model\/[^/]*(anthropic|claude|inference-profile).*\/invoke(-with-response-stream)?$/, 'anthropic'],
  [/\/anthropic\/models\/(?!count-tokens)[^/]+:(streamR|r)awPredict$/, 'anthropic'],
  [/\/chat\/completions$|\/api\/chat$/, 'openai-chat'],
  [/\/responses(\/compact)?$/, 'openai-responses'],
  [/:(streamG|g)enerateContent$|\/cachedContents(\/[^/]+)?$/, 'gemini'],
  [/\/model\/.+\/converse(-stream)?$/, 'converse'],
];

/** The dialect that a URL or path is an endpoint of. Null for all else, token counting and model lists included. */
export function dialectOfPath(url: string): DialectId | null {
  const path = url.replace(/\/?([?#].*)?$/, '');
  return ENDPOINTS.find(([pattern]) => pattern.test(path))?.[1] ?? null;
}
