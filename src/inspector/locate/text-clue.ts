import { CONVINCING, MAX_HITS_PER_FILE, type Clue, type Hit } from './clue.js';

/*
 * Source code spells a prompt with its own quotes, escapes, line breaks and concatenations, so only the words are
 * compared. A run of the prompt's words scores by its length and by how near it comes to the changed bytes.
 */

const REACH = 400;
const SEED_WORDS = 14;
const PHRASE_LETTERS = 11;
const ESCAPE = /\\+(?:[nrt]|u[\da-f]{4})/gi;
/** The letter in front of a quote, as in `f"…"`, is syntax. */
const WORD = /\b[frb]{1,2}(?=["'])|([\p{L}_]+|\p{N}+)/gu;
const BETWEEN_WORDS = String.raw`(?:[^A-Za-z0-9]|\\[nrt]|\\u[\da-fA-F]{4}|[frb]["']){1,80}?`;
/** Where a value is put in: `${x}`, `{x}`, `#{x}`, `\(x)`, `%s`, `$x`, or a string that ends to be joined. */
const SLOT_AFTER =
  /^([^\p{L}\p{N}]{0,8}?)([$#]?\{(?!\s*(?:\n|\w+: ))[^\r\n}]*\}*|\\\(\w*|%[(a-z]|\$\w+|["'`]\s*(?:\+|\.\s|<<|,\s*[\w.]+\()[^\r\n]*)/u;
const SLOT_BEFORE = /(?:\}|%[a-z]|\+\s*["'`])[^\p{L}\p{N}]{0,8}$/u;
/** What stands in front of a label: the start of a line or of a string, or another value. */
const LABEL_START = /(?:^|[\n"'`}]|%[a-z])[^\p{L}\p{N}_]*$/u;
/** Words that a printed date brings with it, which no template holds. */
const PART_OF_VALUE =
  /^(\p{N}+|[TZ]|[AP]M|UTC|GMT|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?|(jan|feb)(r?uary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|(sept?|nov|dec)(ember)?|oct(ober)?)$/iu;

interface Word {
  text: string;
  start: number;
  end: number;
}

/** Keeps every offset. */
function withoutEscapes(text: string): string {
  return text.replace(ESCAPE, (escape) => (escape.endsWith('n') ? '\n' : ' ').padEnd(escape.length));
}

function wordsOf(text: string, from: number, to: number): Word[] {
  const start = Math.max(0, from);
  return [...withoutEscapes(text.slice(start, to)).matchAll(WORD)]
    .filter((match) => match[1])
    .map(({ 0: word, index }) => ({ text: word, start: start + index, end: start + index + word.length }));
}

/** Patterns for the shortest runs of words that are long enough to be rare. */
function phrasesOf(words: Word[]): string[] {
  return words.flatMap((_, from) => {
    const phrase: string[] = [];
    for (const { text } of words.slice(from)) {
      if (/^\p{N}/u.test(text)) break;
      phrase.push(text);
      if (phrase.length > 1 && Buffer.byteLength(phrase.join('')) >= PHRASE_LETTERS) return phrase.join(BETWEEN_WORDS);
    }
    return [];
  });
}

const punctuationOf = (text: string): string => withoutEscapes(text).replace(/[\s"'`\\]/g, '');

/** The first stretch of `after` that differs, within its line. A value such as a time or an id is taken whole. */
function changedSpan(before: string, after: string): { start: number; end: number } {
  let start = 0;
  while (start < after.length && before[start] === after[start]) start++;
  // A line that was added begins after its line break.
  const added = /^(?:\r?\n|\\n)+(?=\S)/.exec(after.slice(start, start + REACH));
  if (added) start += added[0].length;
  const ahead = withoutEscapes(after.slice(start, start + REACH));
  const behind = withoutEscapes(after.slice(Math.max(0, start - REACH), start));
  const head = /(?:[\w-]*\d[\w:.+-]*|(?<![\w-])[a-f]+)?$/i.exec(behind)![0];
  return { start: start - head.length, end: start + /^[\w:.+-]*/.exec(ahead)![0].length };
}

class ChangedText {
  readonly #words: Word[];
  /** The words of the change itself are those from `#first` up to, but without, `#next`. */
  readonly #first: number;
  readonly #next: number;
  readonly #seeds: RegExp | null;

  constructor(
    before: string,
    readonly text: string,
    readonly isValue: boolean,
  ) {
    const { start, end } = changedSpan(before, text);
    const words = (this.#words = wordsOf(text, start - REACH, end + REACH));
    this.#first = words.filter((word) => word.end <= start).length;
    this.#next = words.filter((word) => word.start < end).length;

    const seeds = phrasesOf(words.slice(Math.max(0, this.#first - SEED_WORDS), this.#next + SEED_WORDS));
    // A short label, as in `Date: ${today}`, makes no phrase.
    const label = words.slice(0, this.#first).findLast((word) => !PART_OF_VALUE.test(word.text));
    if (label) seeds.push(`${label.text}(?=[^A-Za-z0-9]{0,8}?[{%$"'\`])`);
    this.#seeds = seeds.length > 0 ? new RegExp([...new Set(seeds)].join('|'), 'g') : null;
  }

  find(source: string): Hit[] {
    const hits: Hit[] = [];
    let tried = 0;
    let covered = 0;
    for (const { index } of this.#seeds ? source.matchAll(this.#seeds) : []) {
      if (index < covered) continue;
      if (++tried > MAX_HITS_PER_FILE) break;
      const hit = this.#bestRun(source, index);
      if (!hit) continue;
      hits.push(hit);
      covered = hit.runEnd;
    }
    return hits;
  }

  /** The best stretch of the prompt's words that the source repeats through the word at `offset`. */
  #bestRun(source: string, offset: number): (Hit & { runEnd: number }) | null {
    const found = wordsOf(source, offset - REACH, offset + REACH);
    const at = found.findIndex((word) => word.start === offset);
    let best = null;
    for (const [index, word] of this.#words.entries()) {
      if (word.text !== found[at]?.text) continue;
      const agrees = (step: number): boolean => {
        const expected = this.#words[index + step];
        return expected !== undefined && expected.text === found[at + step]?.text;
      };
      let [back, ahead] = [0, 0];
      while (agrees(-back - 1)) back++;
      while (agrees(ahead + 1)) ahead++;
      const run = found.slice(at - back, at + ahead + 1);
      const hit = this.#judge(source, run, index - back);
      if (hit && (!best || hit.score > best.score)) best = { ...hit, runEnd: run.at(-1)!.end };
    }
    return best;
  }

  /** `run` is the source's copy of the prompt's words from `from` on. */
  #judge(source: string, run: Word[], from: number): Hit | null {
    const to = from + run.length;
    const letters = run.reduce((sum, word) => sum + Buffer.byteLength(word.text), 0);
    const weight = Math.min(letters, 1.5 * CONVINCING) + letters / 100;
    if (from <= this.#first && to > this.#first && (from < this.#first || to > this.#next)) {
      const { start, end } = run[this.#first - from]!;
      // A file that holds a volatile value itself is more likely a copy of the prompt than its template.
      return { start, end, score: weight * (this.isValue ? 0.8 : 2), reason: 'holds the changed text' };
    }
    const isBefore = from < this.#first;
    const [gapFrom, gapTo] = isBefore ? [to, this.#first] : [this.#next, from];
    if (gapTo < gapFrom) return null;
    const edge = isBefore ? run.at(-1)! : run[0]!;
    const between = this.text.slice(this.#words[gapFrom - 1]?.end, this.#words[gapTo]?.start);
    const distance =
      this.#words.slice(gapFrom, gapTo).filter((word) => !PART_OF_VALUE.test(word.text)).length +
      (withoutEscapes(between).includes('\n') ? 2 : 0);
    const front = withoutEscapes(source.slice(Math.max(0, run[0]!.start - 40), run[0]!.start));
    if (run.length === 1 && !(isBefore && LABEL_START.test(front))) return null;

    const slot = isBefore && SLOT_AFTER.exec(withoutEscapes(source.slice(edge.end, edge.end + 100)));
    if (slot && punctuationOf(between).startsWith(punctuationOf(slot[1]!))) {
      const [start, end] = [edge.end + slot[1]!.length, edge.end + slot[0].length];
      const score = (CONVINCING + 2 * weight) / (1 + distance / 2);
      return { start, end, score, reason: 'puts a value where the text changes' };
    }
    if (run.length === 1) return null;
    if (!isBefore && SLOT_BEFORE.test(front)) {
      return { ...edge, score: (2 * weight) / (1 + distance), reason: 'puts a value where the text changes' };
    }
    const reason = `holds the text ${isBefore ? 'before' : 'after'} the change`;
    return { ...edge, score: (0.6 * weight) / (1 + distance), reason };
  }
}

/** Looks for what wrote the first difference between two texts. `isValue` says that it is a time, an id or a count. */
export function textClue(before: string, after: string, isValue: boolean): Clue {
  const changed = new ChangedText(before, after, isValue);
  return (source) => changed.find(source);
}
