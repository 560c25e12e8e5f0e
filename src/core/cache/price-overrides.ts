import type { PriceSetting } from '../settings.js';

export interface PriceOverride extends PriceSetting {
  name: string;
  match: RegExp;
  /** Over this many prompt tokens, input costs twice and output 1.5 times as much. */
  longContext?: number;
}

const claude = (input: number, read: number, output: number): PriceSetting => ({
  input,
  read,
  output,
  write: input * 1.25,
  longWrite: input * 2,
});
const gpt = (input: number, read: number, output: number): PriceSetting & { longContext: number } => ({
  input,
  read,
  output,
  write: input * 1.25,
  longContext: 272_000,
});

/**
 * Models that @pydantic/genai-prices 0.1.13 lacks, as of 2027-01-02, in dollars per million tokens. Sources:
 * platform.claude.com/docs/en/about-claude/pricing and developers.openai.com/api/docs/models. The rows marked
 * "listed by resellers" were not confirmed on those pages.
 */
export const PRICE_OVERRIDES: PriceOverride[] = [
  { name: 'claude-fable-5-2', match: /fable-5[-.]2/, ...claude(8, 0.2, 40) },
  { name: 'gpt-6.3-astra', match: /gpt-6\.3-astra/, ...gpt(8, 0.4, 40) },
  // Listed by resellers.
  { name: 'claude-opus-5-6', match: /opus-5[-.]6/, ...claude(4, 0.2, 20) },
  { name: 'claude-sonnet-5-6', match: /sonnet-5[-.]6/, ...claude(2, 0.1, 10) },
  { name: 'gpt-6.2-astra', match: /gpt-6\.2-astra/, ...gpt(8, 0.4, 40) },
  { name: 'gpt-6.1-terra', match: /gpt-6\.1-terra/, ...gpt(1, 0.05, 5) },
];
