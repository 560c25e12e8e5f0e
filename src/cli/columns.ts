/** Indented rows whose first column is flush left and the next `figures` flush right. Any after those are flush left. */
export function columns(rows: string[][], figures = Infinity): string[] {
  const widths = rows[0]?.map((_, index) => Math.max(...rows.map((row) => row[index]!.length))) ?? [];
  const pad = (cell: string, index: number): string =>
    index > 0 && index <= figures ? cell.padStart(widths[index]!) : cell.padEnd(widths[index]!);
  return rows.map((row) => `  ${row.map(pad).join('  ')}`.trimEnd());
}
