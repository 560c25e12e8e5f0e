/** How many bytes agree from `aStart` and `bStart` on. Native comparison does all but the last few. */
export function commonLength(a: Buffer, aStart: number, b: Buffer, bStart: number): number {
  const most = Math.min(a.length - aStart, b.length - bStart);
  let length = 0;
  for (let step = 2 ** 18; step >= 64; step /= 8) {
    while (length + step <= most) {
      if (a.compare(b, bStart + length, bStart + length + step, aStart + length, aStart + length + step) !== 0) break;
      length += step;
    }
  }
  while (length < most && a[aStart + length] === b[bStart + length]) length++;
  return length;
}

/** How many bytes agree in front of `aEnd` and `bEnd`, up to `most`. */
export function commonLengthBefore(a: Buffer, aEnd: number, b: Buffer, bEnd: number, most: number): number {
  let length = 0;
  for (let step = 2 ** 15; step >= 64; step /= 8) {
    while (length + step <= most) {
      if (a.compare(b, bEnd - length - step, bEnd - length, aEnd - length - step, aEnd - length) !== 0) break;
      length += step;
    }
  }
  while (length < most && a[aEnd - length - 1] === b[bEnd - length - 1]) length++;
  return length;
}
