const KEEP_URL_MS = 60_000;

export function saveFile(name: string, content: Blob): void {
  const url = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), KEEP_URL_MS);
}

/** A leading apostrophe keeps a spreadsheet from reading the value as a formula. */
const csvCell = (value: string): string => `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;

export function saveCsv(name: string, rows: readonly (readonly string[])[]): void {
  const lines = rows.map((row) => `${row.map(csvCell).join(',')}\r\n`);
  saveFile(name, new Blob(lines, { type: 'text/csv' }));
}
