import { InputError } from '../input-error.js';

const TOKEN_UNITS: Record<string, number> = { '': 1, k: 1e3, m: 1e6 };
const BYTE_UNITS: Record<string, number> = { mb: 1e6, gb: 1e9, tb: 1e12, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40 };

/** Splits `1.5M`, `3,000,000` or `80 GB`. A comma counts only between thousands, since `1,5` may mean 1.5. */
function quantity(text: string): { amount: number; unit: string } {
  const match = /^(\d{1,3}(?:[,_]\d{3})+|\d*\.?\d+(?:e\+?\d+)?)\s*([a-z]*?)\s*(?:tokens)?$/.exec(
    text.trim().toLowerCase(),
  );
  return { amount: Number(match?.[1]?.replace(/[,_]/g, '')), unit: match?.[2] ?? '' };
}

/** Reads `10000`, `10,000` or `10k`. NaN for anything else. */
export function parseCount(text: string): number {
  const { amount, unit } = quantity(text);
  return Number((amount * (TOKEN_UNITS[unit] ?? NaN)).toPrecision(15));
}

/** In tokens; Infinity for `unlimited`. */
export function parseCapacity(text: string, bytesPerToken: number): number {
  if (/^(unlimited|inf|infinity)$/i.test(text.trim())) return Infinity;
  const { amount, unit } = quantity(text);
  const bytesInUnit = BYTE_UNITS[unit];
  const tokens = Math.floor(bytesInUnit ? (amount * bytesInUnit) / bytesPerToken : parseCount(text));
  if (tokens >= 1) return tokens;
  throw new InputError(
    `"${text}" is not a capacity. Give tokens (500000, 500k, 3M), memory (80GB, 512MiB) or "unlimited".`,
  );
}
