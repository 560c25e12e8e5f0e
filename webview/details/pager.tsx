import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from '../../src/core/format.js';
import { IconButton, TextField } from '../kit/controls.js';

interface Props {
  start: number;
  size: number;
  length: number;
  /** Asks for the page that holds this byte. */
  onGo: (offset: number) => void;
}

export function Pager({ start, size, length, onGo }: Props): JSX.Element {
  const [typed, setTyped] = useState('');
  function onInput(text: string): void {
    setTyped(text);
    const offset = Number(text.replace(/[, ]/g, ''));
    if (text.trim() && Number.isInteger(offset)) onGo(Math.max(0, Math.min(length - 1, offset)));
  }
  return (
    <div class="line push">
      <TextField label="Go to byte" hideLabel placeholder="Go to byte" size={9} value={typed} onInput={onInput} />
      <IconButton
        icon="left"
        label="Earlier bytes"
        disabled={start <= 0}
        onClick={() => onGo(Math.max(0, start - size))}
      />
      <span class="muted num">
        {formatCount(start)}–{formatCount(Math.max(0, Math.min(length, start + size) - 1))} of {formatCount(length)}
      </span>
      <IconButton
        icon="right"
        label="Later bytes"
        disabled={start + size >= length}
        onClick={() => onGo(start + size)}
      />
    </div>
  );
}
