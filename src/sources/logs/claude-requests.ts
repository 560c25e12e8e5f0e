import { Body, type Copy, type Piece } from '../../core/bytes/body.js';
import { InputError } from '../../core/input-error.js';
import { maskBody } from '../../recording/redact.js';
import { count, fields, list, text, type Fields } from '../fields.js';
import type { Marker, Part, PartStore } from './claude-parts.js';

/** A request's messages: the first `keep` of an earlier request's, and then `tail`. */
interface History {
  base: History | undefined;
  keep: number;
  tail: Part[];
}

/** A stretch of the body. One that is the same object as in the previous request has the same bytes. */
type Slot = readonly Buffer[];

const COMMA = Buffer.from(',');
const [OPEN_SYSTEM, OPEN_TOOLS, OPEN_MESSAGES, CLOSE] = [',"system":', ',"tools":', ',"messages":[', ']}'].map(
  (json): Slot => [Buffer.from(json)],
) as [Slot, Slot, Slot, Slot];
const [PARAMS, SYSTEM, TOOLS, FIRST_MESSAGE] = [0, 2, 4, 6];

/** Puts requests together again from a transcript's `api-request` rows, each as what it adds to the one before. */
export class RequestRebuilder {
  readonly #histories = new Map<unknown, History>();
  #newest: { history: History; messages: Part[] } | undefined;
  #previous: { body: Body; slots: Slot[]; ends: number[] } | undefined;
  #params = { json: '', slot: [] as Slot };

  constructor(private readonly parts: PartStore) {}

  /** Null where a part of it is not in the log. */
  rebuild(request: Fields): Body | null {
    const messages = this.#messagesOf(request);
    const shape = this.parts.shape(request.shapeHash);
    if (!messages || !shape || !text(fields(request.params).model)) return null;
    const slots = [[], OPEN_SYSTEM, shape.system.plain, OPEN_TOOLS, shape.tools.plain, OPEN_MESSAGES];
    for (const message of messages) slots.push(message.plain);
    slots.push(CLOSE);

    const markers = markersBySlot(request.cacheControl);
    for (const [slot, inside] of markers) {
      if (slot === PARAMS) continue;
      const part = slot === SYSTEM ? shape.system : slot === TOOLS ? shape.tools : messages[slot - FIRST_MESSAGE];
      const marked = part && markedOrNull(part, inside);
      if (!marked) return null;
      slots[slot] = marked;
    }
    // Betas travel in a header.
    const params = { cache_control: markers.get(PARAMS)?.[0]?.value, ...fields(request.params), betas: undefined };
    const json = JSON.stringify(params);
    if (json !== this.#params.json) this.#params = { json, slot: [maskBody(Buffer.from(json)).subarray(0, -1)] };
    slots[PARAMS] = this.#params.slot;
    return this.#derive(slots);
  }

  #messagesOf(request: Fields): Part[] | null {
    const keep = count(request.keep);
    const base = keep > 0 ? this.#histories.get(request.base) : undefined;
    if (!Array.isArray(request.tail) || keep > (base ? base.keep + base.tail.length : 0)) return null;
    const tail = request.tail
      .toReversed()
      .map((name) => this.parts.message(name))
      .reverse();
    if (!tail.every((part) => part !== undefined)) return null;
    const history = { base, keep, tail };
    this.#histories.set(request.id, history);
    this.#newest = { history, messages: this.#spelledOut(history) };
    return this.#newest.messages;
  }

  #spelledOut(history: History): Part[] {
    const chain: History[] = [];
    let link: History | undefined = history;
    for (; link && link !== this.#newest?.history; link = link.base) chain.push(link);
    const messages = link ? this.#newest!.messages : [];
    for (const { keep, tail } of chain.reverse()) {
      messages.length = keep;
      for (const part of tail) messages.push(part);
    }
    return messages;
  }

  #derive(slots: Slot[]): Body {
    const { body = null, slots: before = [], ends: endsBefore = [] } = this.#previous ?? {};
    const pieces: Piece[] = [];
    const ends: number[] = [];
    let copy: Copy | undefined;
    let end = 0;
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index]!;
      if (before[index] === slot) {
        const from = index > 0 ? endsBefore[index - 1]! : 0;
        if (!copy) pieces.push((copy = { from, length: 0 }));
        copy.length += endsBefore[index]! - from;
        end += endsBefore[index]! - from;
      } else {
        copy = undefined;
        for (const buffer of index > FIRST_MESSAGE && slot !== CLOSE ? [COMMA, ...slot] : slot) {
          pieces.push(buffer);
          end += buffer.length;
        }
      }
      ends.push(end);
    }
    this.#previous = { body: Body.derive(body, pieces), slots, ends };
    return this.#previous.body;
  }
}

/** A marker with an empty path is the request's own. One in an unknown section gets a slot that does not exist. */
function markersBySlot(cacheControl: unknown): Map<number, Marker[]> {
  const markers = new Map<number, Marker[]>();
  for (const { path: whole, value } of list(cacheControl)) {
    const [section, ...path] = (Array.isArray(whole) ? whole : []) as unknown[];
    let slot = section === undefined ? PARAMS : section === 'system' ? SYSTEM : section === 'tools' ? TOOLS : -1;
    if (section === 'messages') slot = FIRST_MESSAGE + count(path.shift());
    markers.set(slot, [...(markers.get(slot) ?? []), { path, value }]);
  }
  return markers;
}

function markedOrNull(part: Part, markers: Marker[]): Slot | null {
  try {
    return part.marked(markers);
  } catch (error) {
    // The part is nested too deeply.
    if (error instanceof InputError) return null;
    throw error;
  }
}
