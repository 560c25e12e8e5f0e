import { diffArrays } from 'diff';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount, printable } from '../../src/core/format.js';
import type { TurnDetails } from '../../src/inspector/protocol.js';
import { Select } from '../kit/controls.js';
import { Note } from '../kit/note.js';
import { codePointOf, invisibleName } from '../kit/text.js';
import { useCall } from '../kit/use-call.js';
import { useWidth } from '../kit/use-width.js';
import { continuesCharacter, decode, fetchBytes, type BodyProps } from './body.js';
import { Pager } from './pager.js';

const PAGE = 192;
/** Bytes shown in front of a difference. */
const LEAD = 48;
/** Compared beyond the page, so that an insertion does not make the page's last bytes look changed. */
const MARGIN = 96;

interface Spot {
  label: string;
  offset: number;
  baseOffset: number;
}

interface Side {
  turn: number;
  /** Negative where the earlier body is shifted past its own start. */
  start: number;
  bytes: (number | undefined)[];
  differing: Set<number>;
}

function spotsOf({ changes, firstDifference }: TurnDetails): Spot[] {
  const spots = changes.flatMap(({ label, path, offset, baseOffset }) =>
    offset === null || baseOffset === null ? [] : [{ label: printable(`${label}, in ${path}`), offset, baseOffset }],
  );
  if (firstDifference === null || spots.some(({ offset }) => offset === firstDifference)) return spots;
  return [
    ...spots,
    { label: 'where the raw bodies part, harmless or not', offset: firstDifference, baseOffset: firstDifference },
  ];
}

async function fetchSide(turn: number, start: number): Promise<Side> {
  const bytes = await fetchBytes(turn, Math.max(0, start), Math.max(0, start + PAGE + MARGIN));
  const padding = Array<undefined>(Math.min(PAGE, Math.max(0, -start))).fill(undefined);
  return { turn, start, bytes: [...padding, ...bytes], differing: new Set() };
}

/** Marks the bytes that differ from `from` on. Where few agree, all are marked, since chance matches mean nothing. */
function markDifferences(earlier: Side, later: Side, from: number): void {
  const edits = diffArrays(earlier.bytes.slice(from), later.bytes.slice(from), { maxEditLength: MARGIN });
  for (const [side, other] of [
    [earlier, 'added'],
    [later, 'removed'],
  ] as const) {
    const flags = edits
      ?.filter((edit) => !edit[other])
      .flatMap((edit) => edit.value.map(() => edit.added || edit.removed));
    for (let place = from; place < PAGE; place++) if (flags?.[place - from] ?? true) side.differing.add(place);
  }
}

const hex = (byte: number): string => byte.toString(16).padStart(2, '0');

/** The character that the byte at `place` belongs to, with all its bytes. */
function characterAt({ bytes }: Side, place: number): { char: string; bytes: number[] } {
  let [first, last] = [place, place + 1];
  while (first > 0 && place - first < 3 && continuesCharacter(bytes[first])) first--;
  while (last - first < 4 && continuesCharacter(bytes[last])) last++;
  const own = bytes.slice(first, last).filter((byte) => byte !== undefined);
  return { char: [...decode(Uint8Array.from(own))][0] ?? '', bytes: own };
}

function describe(side: Side, place: number): string {
  const { char, bytes } = characterAt(side, place);
  if (!char) return 'the end of the body';
  return `${invisibleName(char) ?? `“${char}”`} (${codePointOf(char)}, ${bytes.map(hex).join(' ')})`;
}

function Dump({ side, role, columns }: { side: Side; role: 'earlier' | 'later'; columns: number }): JSX.Element {
  const cell = (place: number, text: (byte: number) => JSX.Element | string): JSX.Element => {
    const byte = side.bytes[place];
    if (byte === undefined) return <span />;
    const Tag = side.differing.has(place) ? 'mark' : 'span';
    return <Tag title={`byte ${formatCount(side.start + place)}: ${describe(side, place)}`}>{text(byte)}</Tag>;
  };
  const glyph = (place: number, byte: number): JSX.Element | string => {
    const { char } = characterAt(side, place);
    if (continuesCharacter(byte)) return <span class="muted">‥</span>;
    if (char === ' ') return <span class="muted">·</span>;
    return invisibleName(char) ? <span class="warn">▯</span> : char;
  };
  const lines = Array.from({ length: PAGE / columns }, (_, line) =>
    Array.from({ length: columns }, (_, column) => line * columns + column),
  );
  return (
    <section class={`card dump ${role}`} aria-label={`Bytes of turn ${side.turn + 1}`}>
      <h3>Turn {side.turn + 1}</h3>
      {lines
        .filter((places) => places.some((place) => side.bytes[place] !== undefined))
        .map((places) => (
          <div class="dump-line mono">
            <span class="muted num">{formatCount(Math.max(0, side.start + places[0]!))}</span>
            <span class="dump-hex">{places.map((place) => cell(place, hex))}</span>
            <span class="dump-text">{places.map((place) => cell(place, (byte) => glyph(place, byte)))}</span>
          </div>
        ))}
    </section>
  );
}

export function Bytes({ details, length }: BodyProps): JSX.Element {
  const spots = spotsOf(details);
  const [chosen, setChosen] = useState(0);
  const [paged, setPaged] = useState<number | null>(null);
  const [ref, width] = useWidth();
  const spot = spots[chosen];
  const start = Math.max(0, Math.floor((paged ?? (spot?.offset ?? 0) - LEAD) / 16) * 16);
  const { value, error } = useCall(async () => {
    if (!spot) return { later: await fetchSide(details.index, start) };
    const [earlier, later] = await Promise.all([
      fetchSide(details.base!, start + spot.baseOffset - spot.offset),
      fetchSide(details.index, start),
    ]);
    const place = spot.offset - start;
    markDifferences(earlier, later, Math.max(0, place));
    // The shortest edit may pair this byte with a later one, but it is the one that broke the prefix.
    for (const { differing } of [earlier, later]) differing.add(place);
    return { earlier, later, place: place >= 0 && place < PAGE ? place : undefined };
  }, [start, chosen]);

  const columns = width >= 1140 || (width >= 570 && (width < 700 || !spot)) ? 16 : 8;
  function choose(place: number): void {
    setChosen(place);
    setPaged(null);
  }
  return (
    <div class="stack" ref={ref}>
      <div class="line">
        {spots.length > 0 ? (
          <Select
            label="At"
            value={chosen}
            options={spots.map(({ label }, value) => ({ label, value }))}
            onChange={choose}
          />
        ) : (
          <span class="muted">
            {details.baseLength === null
              ? 'There is no earlier request to set beside this one.'
              : 'The two bodies are the same, byte for byte.'}
          </span>
        )}
        <Pager start={start} size={PAGE} length={length} onGo={setPaged} />
      </div>
      {error && <Note kind="error">{error}</Note>}
      {value?.earlier && value.place !== undefined && (
        <p>
          <strong>Byte {formatCount(value.later.start + value.place)}</strong> was{' '}
          {describe(value.earlier, value.place)} and is now {describe(value.later, value.place)}.
        </p>
      )}
      <div class="dumps">
        {value?.earlier && <Dump side={value.earlier} role="earlier" columns={columns} />}
        {value && <Dump side={value.later} role="later" columns={columns} />}
      </div>
    </div>
  );
}
