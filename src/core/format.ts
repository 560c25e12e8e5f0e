/** How figures read, the same in the terminal, the editor and the page. */

const grouped = (value: number, decimals: number): string => value.toFixed(decimals).replace(/\B(?=(\d{3})+$)/g, ',');

/** 42600 → 42,600 */
export function formatCount(count: number): string {
  return grouped(count, 0);
}

/** 42600 → 42.6k */
export function formatTokens(tokens: number): string {
  if (tokens < 1000) return tokens.toFixed(0);
  if (tokens < 999_500) return `${(tokens / 1e3).toFixed(tokens < 99_950 ? 1 : 0)}k`;
  return tokens < 999_500_000 ? `${(tokens / 1e6).toFixed(2)}M` : `${(tokens / 1e9).toFixed(2)}B`;
}

export function formatUsd(usd: number | null): string {
  if (usd === null) return 'unknown';
  if (usd < 0) return `−${formatUsd(-usd)}`;
  if (usd === 0) return '$0';
  if (usd < 0.0005) return '<$0.001';
  return usd >= 1000 ? `$${grouped(usd, 0)}` : `$${usd.toFixed(usd < 0.0995 ? 3 : 2)}`;
}

/** Never rounds up to 100%, which would claim that nothing was paid for. */
export function formatShare(share: number | null): string {
  if (share === null) return '–';
  return `${share < 1 ? Math.min(99, Math.round(share * 100)) : 100}%`;
}

/** 372000 → 6 min 12 s */
export function formatDuration(ms: number): string {
  if (ms < 995) return `${Math.round(ms)} ms`;
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  const pair = (large: number, unit: string, small: number, subunit: string): string =>
    small === 0 ? `${large} ${unit}` : `${large} ${unit} ${small} ${subunit}`;
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return pair(Math.floor(seconds / 60), 'min', seconds % 60, 's');
  if (seconds < 86_400) return pair(Math.floor(seconds / 3600), 'h', Math.floor(seconds / 60) % 60, 'min');
  return pair(Math.floor(seconds / 86_400), 'd', Math.floor(seconds / 3600) % 24, 'h');
}

/** 252000 → 4:12 */
export function formatCountdown(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const padded = (value: number): string => String(value % 60).padStart(2, '0');
  const minutes = Math.floor(seconds / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${padded(minutes)}`}:${padded(seconds)}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  if (bytes < 1e6) return `${(bytes / 1e3).toFixed(1)} kB`;
  if (bytes < 1e9) return `${(bytes / 1e6).toFixed(1)} MB`;
  return bytes < 1e12 ? `${(bytes / 1e9).toFixed(2)} GB` : `${(bytes / 1e12).toFixed(2)} TB`;
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** Spells out control and direction characters, so that captured text cannot steer a terminal or a label. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\u2028\u2029]/gu, (char) => `\\u{${char.codePointAt(0)!.toString(16)}}`);
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}
