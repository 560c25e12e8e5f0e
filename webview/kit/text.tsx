import type { JSX } from 'preact';

/** All that draws as nothing or as a plain space, but for the space, the tab and the line feed themselves. */
const INVISIBLE = /((?![ \t\n])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])/u;
const INVISIBLE_OR_BLANK = new RegExp(`(${INVISIBLE.source.slice(1, -1)}|[\\t\\n]| +)`, 'u');
const BLANKS: Record<string, string> = { ' ': '·', '\t': '→', '\n': '↵' };
const NAMES: Record<string, string> = {
  ' ': 'space',
  '\t': 'TAB',
  '\n': 'LF',
  '\r': 'CR',
  '\u001b': 'ESC',
  '\u00a0': 'NBSP',
  '\u00ad': 'SHY',
  '\u200b': 'ZWSP',
  '\u200c': 'ZWNJ',
  '\u200d': 'ZWJ',
  '\u202f': 'NNBSP',
  '\ufeff': 'BOM',
};

export function codePointOf(char: string): string {
  return `U+${char.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Null for a character that can be seen. */
export function invisibleName(char: string): string | null {
  return NAMES[char] ?? (INVISIBLE.test(char) ? codePointOf(char) : null);
}

/** Captured text with its invisible characters named. `blanks` draws spaces and tabs too. */
export function Captured({ text, blanks }: { text: string; blanks?: boolean }): JSX.Element {
  const pieces = text.split(blanks ? INVISIBLE_OR_BLANK : INVISIBLE).map((piece, place) => {
    if (place % 2 === 0) return piece;
    const blank = BLANKS[piece[0]!];
    if (blank) return <span class="blank">{blank.repeat(piece.length)}</span>;
    return (
      <span class="invisible" title={codePointOf(piece)}>
        {invisibleName(piece)}
      </span>
    );
  });
  return <>{pieces}</>;
}
