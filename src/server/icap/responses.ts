// The text of answers, with one character a byte.
import { STATUS_CODES } from 'node:http';
import { escapeUTF8 } from 'entities/escape';

export const CONTINUE = 'ICAP/1.0 100 Continue\r\n\r\n';
export const LAST_CHUNK = '0\r\n\r\n';
export const NO_BODY = { Encapsulated: 'null-body=0' };

export type Fields = Readonly<Record<string, string | number>>;

/** Why a message does not pass. */
export interface Stop {
  /** Of letters, digits, dots, hyphens and underscores. */
  readonly threat: string;
  readonly reason: string;
  readonly name?: string;
  /** Undefined when the request was refused before a scan. */
  readonly scanId?: string;
}

function headOf(startLine: string, fields: Fields): string {
  const lines = Object.entries(fields).map(
    ([name, value]) => `${name}: ${String(value).replace(/[^\x20-\x7e]/g, '?')}\r\n`,
  );
  return `${startLine}\r\n${lines.join('')}\r\n`;
}

export const icapHead = (status: number, fields: Fields): string =>
  headOf(`ICAP/1.0 ${status} ${status === 505 ? 'ICAP Version Not Supported' : STATUS_CODES[status]}`, fields);

export const chunkOf = (bytes: Uint8Array): (string | Uint8Array)[] =>
  bytes.length === 0 ? [] : [`${bytes.length.toString(16)}\r\n`, bytes, '\r\n'];

/** Some clients read these alone, and take an answer without them for clean. So every stop has them. */
export function threatFields({ threat }: Stop): Fields {
  return { 'X-Infection-Found': `Type=0; Resolution=2; Threat=${threat};`, 'X-Virus-ID': threat };
}

export function stopPage(stop: Stop): { readonly head: string; readonly page: Buffer } {
  const rows = Object.entries({ File: stop.name, Reason: stop.threat, 'Scan id': stop.scanId })
    .filter(([, value]) => value)
    .map(
      ([label, value = '']) => `<dt>${label}</dt><dd><bdi>${escapeUTF8(value.replace(/\p{C}/gu, '\ufffd'))}</bdi></dd>`,
    );
  const page = Buffer.from(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Stopped by Sallyport</title>
<style>body{font:16px/1.5 system-ui,sans-serif;max-width:40em;margin:4em auto;padding:0 1em;overflow-wrap:anywhere}dt{font-weight:600}dd{margin:0 0 .75em}</style>
<h1>This transfer was stopped</h1>
<p>${escapeUTF8(stop.reason)}</p>
<dl>${rows.join('\n')}</dl>
<p>If you need it, send this page to your administrator.</p>
</html>
`);
  const head = headOf('HTTP/1.1 403 Forbidden', {
    'Content-Type': 'text/html; charset=utf-8',
    'Content-Length': page.length,
    'Cache-Control': 'no-store',
    // The page is shown under the address of the site that was asked for.
    'Content-Security-Policy': "default-src 'none'; style-src 'unsafe-inline'",
    'X-Content-Type-Options': 'nosniff',
    ...threatFields(stop),
  });
  return { head, page };
}
