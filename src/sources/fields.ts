/** Other programs' files change without notice, so each field is read for what it should be and is empty otherwise. */

export type Fields = Readonly<Record<string, unknown>>;

const NONE: Fields = Object.freeze({});

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fields(value: unknown): Fields {
  return isFields(value) ? value : NONE;
}

export function list(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}

export function text(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** A count or a duration, which some exporters write as a string. */
export function amount(value: unknown): number | undefined {
  const number = text(value) ? Number(value) : value;
  return typeof number === 'number' && number >= 0 && number <= Number.MAX_SAFE_INTEGER ? number : undefined;
}

export function count(value: unknown): number {
  return Math.round(amount(value) ?? 0);
}

/** Undefined where it is not JSON. */
export function parsed(json: unknown): unknown {
  try {
    return typeof json === 'string' ? JSON.parse(json) : undefined;
  } catch {
    return undefined;
  }
}

/** Milliseconds since 1970 from an ISO date, or from a count of seconds or milliseconds. NaN for anything else. */
export function time(value: unknown): number {
  if (typeof value === 'string' && /^\d{4}-\d\d-\d\d[T ]/.test(value)) return Date.parse(value);
  const number = amount(value) ?? NaN;
  return number < 1e11 ? Math.round(number * 1000) : number < 1e14 ? number : NaN;
}

export function knownTime(time: number): number | null {
  return Number.isNaN(time) ? null : time;
}
