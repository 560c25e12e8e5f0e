import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { formatBytes, formatCount, formatDuration, formatTokens, printable } from '../../src/core/format.js';
import type { BlockRow, TurnDetails } from '../../src/inspector/protocol.js';
import { Empty } from '../kit/empty.js';
import { Captured } from '../kit/text.js';
import { useCall } from '../kit/use-call.js';
import { placeAfterKey, useVirtual } from '../kit/use-virtual.js';
import { host } from '../store.js';
import { fetchText, type BodyProps } from './body.js';

const PREVIEW_BYTES = 65_536;

/** A block's JSON with indentation where it is whole, and with its line breaks as breaks. */
function readable(json: string): string {
  const unescaped = (text: string): string =>
    text.replace(/\\(["\\nt])/g, (_, char: string) => ({ n: '\n', t: '\t' })[char] ?? char);
  try {
    return unescaped(JSON.stringify(JSON.parse(json), null, 2));
  } catch {
    return unescaped(json);
  }
}

function Preview({ turn, block: { path, range } }: { turn: number; block: BlockRow }): JSX.Element {
  const { value, error } = useCall(
    async () => range && readable(await fetchText(turn, range.start, Math.min(range.end, range.start + PREVIEW_BYTES))),
    [range],
  );
  const size = range ? range.end - range.start : 0;
  return (
    <section class="card preview" tabIndex={0} aria-label="The selected block">
      <p class="muted">
        <code>{printable(path)}</code>
        {range
          ? ` · ${formatBytes(size)} from byte ${formatCount(range.start)}`
          : ' is not in this request: the server kept it from an earlier exchange.'}
        {size > PREVIEW_BYTES && ' · its start only; Request has all of it'}
      </p>
      <pre class="raw">
        <Captured text={error ?? value ?? ''} />
      </pre>
    </section>
  );
}

function BlockList({
  blocks,
  details: { index: turn, changes },
}: {
  blocks: BlockRow[];
  details: TurnDetails;
}): JSX.Element {
  const [chosen, setChosen] = useState(Math.min(changes[0]?.block ?? Infinity, blocks.length - 1));
  const [ref, list] = useVirtual(blocks, () => 24);
  useLayoutEffect(() => list.scrollToIndex(chosen), [chosen]);
  function onKeyDown(event: KeyboardEvent): void {
    const next = placeAfterKey(event.key, chosen, list);
    if (next === null) return;
    event.preventDefault();
    setChosen(next);
  }
  return (
    <div class="blocks">
      <div
        class="scroller"
        role="listbox"
        aria-label="Blocks in cache order"
        aria-activedescendant={`block-${chosen}`}
        tabIndex={0}
        ref={ref}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: `${list.getTotalSize()}px` }} role="presentation">
          {list.getVirtualItems().map(({ index, start }) => {
            const { layers, path, role, type, name, tokens, markerTtlMs } = blocks[index]!;
            const change = changes.find(({ block, blockCount }) => block <= index && index < block + blockCount);
            return (
              <div
                key={index}
                id={`block-${index}`}
                class="block"
                role="option"
                aria-selected={index === chosen}
                aria-posinset={index + 1}
                aria-setsize={blocks.length}
                style={{ top: `${start}px` }}
                onClick={() => setChosen(index)}
              >
                {layers.map((layer) => (
                  <span class="muted">
                    <i class={`swatch layer-${layer}`} />L{layer}
                  </span>
                ))}
                <code class="clip">{printable(path)}</code>
                <span class="clip muted">
                  {printable([...new Set([role, type, name])].filter(Boolean).join(' · '))}
                </span>
                {change && <span class="badge miss">{printable(change.label)}</span>}
                {markerTtlMs !== null && (
                  <span class="badge">▴ breakpoint{markerTtlMs > 0 && `, ${formatDuration(markerTtlMs)}`}</span>
                )}
                <span class="num" title="Estimated tokens">
                  ~{formatTokens(tokens)}
                </span>
              </div>
            );
          })}
        </div>
      </div>
      <Preview turn={turn} block={blocks[chosen]!} />
    </div>
  );
}

export function Blocks({ details }: BodyProps): JSX.Element | null {
  const { value: blocks, error } = useCall(() => host.blocks(details.index), []);
  if (error || blocks?.length === 0)
    return (
      <Empty title="No blocks could be read from this request">{error ?? 'Request shows it as it was sent.'}</Empty>
    );
  return blocks ? <BlockList blocks={blocks} details={details} /> : null;
}
