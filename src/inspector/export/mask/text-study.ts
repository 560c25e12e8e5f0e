import type { Session } from '../../../core/analysis/session.js';
import type { Body } from '../../../core/bytes/body.js';
import type { Exchange } from '../../../core/exchange.js';
import { firstDifference } from '../../../core/json/difference.js';
import type { JsonNode } from '../../../core/json/tree.js';
import type { Prompt } from '../../../core/prompts/prompt.js';
import type { Change, Turn } from '../../../core/turn.js';
import type { Masker } from './masker.js';
import type { Study } from './study.js';
import { linesOf, TextCipher } from './text-cipher.js';
import { TextMask } from './text-mask.js';

function stringsIn(node: JsonNode): string[] {
  return node.kind === 'string' ? [node.text!] : [...node.keys, ...node.children.flatMap(stringsIn)];
}

/** The string or key that a byte lies in. */
function stringAt(node: JsonNode, offset: number): string {
  const index = node.children.findIndex((child) => offset < child.end);
  const child = node.children[index];
  if (!child) return node.text ?? '';
  return offset < child.start ? (node.keys[index] ?? '') : stringAt(child, offset);
}

/** The lines that one list holds more often than the other. */
function unmatched(before: string[], after: string[]): string[] {
  const surplus = new Map<string, number>();
  for (const line of before) surplus.set(line, (surplus.get(line) ?? 0) + 1);
  for (const line of after) surplus.set(line, (surplus.get(line) ?? 0) - 1);
  return [...surplus].flatMap(([line, count]) => (count === 0 ? [] : line));
}

function firstUnequal(before: string, after: string): string[] {
  const [was, is] = [linesOf(before), linesOf(after)];
  const index = was.findIndex((line, at) => line !== is[at]);
  return index < 0 ? [] : [was[index]!, ...is.slice(index, index + 1)];
}

/** The lines that a change's byte and kind rest on. */
function changedLines(base: Prompt, next: Prompt, change: Change): string[] {
  if (change.blockCount + change.baseBlockCount === 0) return [];
  const was = change.baseBlock < base.blocks.length ? base.nodeOf(change.baseBlock) : null;
  const is = change.block < next.blocks.length ? next.nodeOf(change.block) : null;
  const difference = was && is && firstDifference(was, is, next.spelling);
  const first = difference ? firstUnequal(stringAt(was, difference.baseOffset), stringAt(is, difference.offset)) : [];
  if (change.kind !== 'volatile-text' && change.kind !== 'whitespace') return first;
  const lines = (node: JsonNode | null, count: number): string[] =>
    node && count > 0 ? stringsIn(node).flatMap(linesOf) : [];
  return [...first, ...unmatched(lines(was, change.baseBlockCount), lines(is, change.blockCount))];
}

/** Learns from a session's changes which of its lines must keep their shape when all text is masked. */
export class TextStudy implements Study {
  readonly #changed = new Set<string>();
  readonly #turns = new Map<Body, Turn>();

  constructor(private readonly session: Session) {}

  add(_: Exchange, turn: Turn | null): void {
    if (turn?.body) this.#turns.set(turn.body, turn);
    if (!turn?.parent || turn.changes.length === 0) return;
    const [base, next] = [this.session.promptOf(turn.parent), this.session.promptOf(turn)];
    if (!base || !next) return;
    // Cloned, since a slice would keep its whole text alive.
    for (const line of turn.changes.flatMap((change) => changedLines(base, next, change)))
      this.#changed.add(structuredClone(line));
  }

  finish(): Masker {
    return new TextMask(new TextCipher(this.#changed), (body) => {
      const turn = this.#turns.get(body);
      return turn ? this.session.promptOf(turn) : null;
    });
  }
}
