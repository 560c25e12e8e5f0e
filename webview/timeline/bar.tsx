import type { JSX } from 'preact';
import { formatTokens } from '../../src/core/format.js';
import type { Row } from '../../src/inspector/protocol.js';
import { LAYER_NAMES, LAYERS, splitOf, tokensOfLayer } from '../words.js';

/** What the bar draws, in words. */
export function describeBar(row: Row): string {
  const split = splitOf(row);
  const paid = split
    ? `${formatTokens(split.read)} read, ${formatTokens(split.again)} paid again, ${formatTokens(split.fresh)} new`
    : 'No counters';
  if (row.fidelity === 'none') return paid;
  const layers = LAYERS.flatMap((layer) => {
    const tokens = tokensOfLayer(row, layer);
    return tokens > 0 ? [`L${layer} ${LAYER_NAMES[layer]}: about ${formatTokens(tokens)}`] : [];
  });
  return [paid, ...layers].join('\n');
}

/** A prompt from its first token to its last. `scale` is the number of tokens that would fill the width. */
export function Bar({ row, scale }: { row: Row; scale: number }): JSX.Element {
  const split = splitOf(row);
  const share = (tokens: number): string => `${Math.min(100, (100 * tokens) / (row.tokens || 1)).toFixed(2)}%`;
  const [first, ...later] = row.changes;
  return (
    <div class={`bar ${split ? '' : 'uncounted'}`} style={{ width: `${(100 * row.tokens) / scale}%` }}>
      {row.layers.map(({ layer, tokens }) => (
        <i class={row.fidelity === 'none' ? 'span' : `span layer-${layer}`} style={{ flexGrow: tokens }} />
      ))}
      {split && split.again > 0 && <i class="again" style={{ left: share(split.read), width: share(split.again) }} />}
      {split && split.fresh > 0 && <i class="fresh" style={{ left: share(split.read + split.again) }} />}
      {row.breakpoints.map((tokens) => (
        <i class="breakpoint" style={{ left: share(tokens) }} />
      ))}
      {later.map((tokens) => (
        <i class="change later" style={{ left: share(tokens) }} />
      ))}
      {first !== undefined && (
        <i class={row.verdict === 'hit' ? 'change later' : 'change'} style={{ left: share(first) }} />
      )}
    </div>
  );
}

export function Legend({ layers }: { layers: boolean }): JSX.Element {
  return (
    <div class="legend" aria-hidden="true">
      {layers && (
        <div>
          {LAYERS.map((layer) => (
            <span key={layer}>
              <i class={`swatch layer-${layer}`} />L{layer} {LAYER_NAMES[layer]}
            </span>
          ))}
        </div>
      )}
      <div>
        <span>
          <i class="swatch" />
          read
        </span>
        <span>
          <i class="swatch again" />
          paid again
        </span>
        <span>
          <i class="swatch fresh" />
          new
        </span>
        {layers && (
          <>
            <span>
              <i class="change" />
              first change
            </span>
            <span>
              <i class="breakpoint" />
              breakpoint
            </span>
          </>
        )}
      </div>
    </div>
  );
}
