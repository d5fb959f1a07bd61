// How lists search and sort text. The dashboard uses it too, so it imports nothing.

/** Letter case and Unicode form do not count. By way of capitals, so that ß is ss. */
export const folded = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .replaceAll('i\u0307', 'i')
    .normalize();

const NUMBER_DIGITS = 20;

/** Puts Ä with a, and pump-2 before pump-10. */
export const sortKey = (text: string): string =>
  folded(text)
    .normalize('NFD')
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/\d+/g, (digits) => digits.padStart(NUMBER_DIGITS, '0'));

/** `name` ascends and `-name` descends. */
export const parseSort = (sort: string): { field: string; isDescending: boolean } => ({
  field: sort.replace(/^-/, ''),
  isDescending: sort.startsWith('-'),
});

function compare(a: unknown, b: unknown): number {
  if (typeof a !== 'string' || typeof b !== 'string') return Number(a) - Number(b);
  const [first, second] = [sortKey(a), sortKey(b)];
  return Number(first > second) - Number(first < second);
}

/** Searches and sorts a list that is held whole, as the store does its tables. Rows without the field come last. */
export function searchAndSort<Row>(rows: readonly Row[], { search, sort }: { search?: string; sort?: string }): Row[] {
  const textOf = (row: Row): string =>
    Object.entries(row as object)
      .flatMap(([name, value]) => (typeof value === 'string' && !/^id$|At$/.test(name) ? value : []))
      .join('\n');
  const found = rows.filter((row) => folded(textOf(row)).includes(folded(search?.trim() ?? '')));
  if (!sort) return found;
  const { field, isDescending } = parseSort(sort);
  const fieldOf = (row: Row): unknown => (row as Record<string, unknown>)[field] ?? null;
  const filled = found.filter((row) => fieldOf(row) !== null);
  filled.sort((a, b) => compare(fieldOf(a), fieldOf(b)) * (isDescending ? -1 : 1));
  return [...filled, ...found.filter((row) => fieldOf(row) === null)];
}
