import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Button, Toggle } from '../kit/controls.js';
import { Captured } from '../kit/text.js';
import { useCall } from '../kit/use-call.js';
import { copy } from '../store.js';
import { fetchText, type BodyProps } from './body.js';
import { Pager } from './pager.js';

const PAGE = 16_384;
const COPY_STEP = 2 ** 19;

/** Adds a break after each escaped line feed and between objects. Nothing is taken away. */
const withBreaks = (text: string): string =>
  text.replace(/\\.|\},(?=\{")/g, (match) => (match === '\\n' || match === '},' ? `${match}\n` : match));

async function wholeRequest(turn: number, length: number): Promise<string> {
  let text = '';
  for (let start = 0; start < length; start += COPY_STEP) text += await fetchText(turn, start, start + COPY_STEP);
  return text;
}

export function Request({ details: { index, changes }, length }: BodyProps): JSX.Element {
  const changed = changes[0]?.offset ?? null;
  const [sought, setSought] = useState(changed ?? 0);
  const [breaks, setBreaks] = useState(true);
  const start = Math.floor(sought / PAGE) * PAGE;
  const marked =
    sought > start || sought === changed
      ? sought
      : changed !== null && changed >= start && changed < start + PAGE
        ? changed
        : null;
  const { value, error } = useCall(
    () =>
      Promise.all([
        fetchText(index, start, marked ?? start + PAGE),
        marked === null ? '' : fetchText(index, marked, start + PAGE),
      ]),
    [start, marked],
  );
  const pane = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    const { clientHeight } = pane.current!;
    pane.current!.scrollTop = (pane.current!.querySelector('mark')?.offsetTop ?? 0) - clientHeight / 2;
  }, [value, breaks]);

  const text = useMemo(() => {
    const [before = '', after = ''] = value ?? [];
    const [char = ''] = after;
    const shown = (part: string): JSX.Element => <Captured text={breaks ? withBreaks(part) : part} />;
    return (
      <>
        {shown(before)}
        {char && (
          <mark>
            <Captured text={char} blanks />
          </mark>
        )}
        {shown(after.slice(char.length))}
      </>
    );
  }, [value, breaks]);
  return (
    <div class="stack request">
      <div class="line">
        <Button icon="copy" onClick={() => copy('the request', () => wholeRequest(index, length))}>
          Copy
        </Button>
        {changed !== null && <Button onClick={() => setSought(changed)}>First Change</Button>}
        <Toggle label="Break lines" checked={breaks} onChange={setBreaks} />
        <Pager start={start} size={PAGE} length={length} onGo={setSought} />
      </div>
      <pre class="card raw" tabIndex={0} aria-label="The request as sent" ref={pane}>
        {error ?? text}
      </pre>
    </div>
  );
}
