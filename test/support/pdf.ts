import { deflateSync } from 'node:zlib';

type Data = string | Buffer;

const bytesOf = (data: Data) => (typeof data === 'string' ? Buffer.from(data, 'latin1') : data);

export function stream(keys: string, data: Data): Buffer {
  const body = bytesOf(data);
  return Buffer.concat([bytesOf(`<< ${keys} /Length ${body.length} >>\nstream\n`), body, bytesOf('\nendstream')]);
}

export const deflatedStream = (keys: string, data: Data) =>
  stream(`${keys} /Filter /FlateDecode`, deflateSync(bytesOf(data)));

export function objectStream(objects: Record<number, string>): Buffer {
  let table = '';
  let body = '';
  for (const [number, object] of Object.entries(objects)) {
    table += `${number} ${body.length} `;
    body += `${object}\n`;
  }
  return deflatedStream(`/Type /ObjStm /N ${Object.keys(objects).length} /First ${table.length}`, table + body);
}

export interface PdfParts {
  /** More keys for the catalogue. */
  catalog?: string;
  /** Each page's content. The font `F1` is Helvetica, and `F2` is object 9. */
  pages?: string[];
  /** By number, from 3 to 99. */
  objects?: Record<number, Data>;
}

export function pdf({ catalog = '', pages = ['BT /F1 12 Tf 72 700 Td (Hello) Tj ET'], objects = {} }: PdfParts = {}) {
  const fonts = '/F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> /F2 9 0 R';
  const kids = pages.map((_, index) => `${100 + index * 2} 0 R`).join(' ');
  const all: Record<number, Data> = {
    1: `<< /Type /Catalog /Pages 2 0 R ${catalog} >>`,
    2: `<< /Type /Pages /Kids [${kids}] /Count ${pages.length} /Resources << /Font << ${fonts} >> >> >>`,
    ...objects,
  };
  for (const [index, content] of pages.entries()) {
    all[100 + index * 2] = `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${101 + index * 2} 0 R >>`;
    all[101 + index * 2] = deflatedStream('', content);
  }
  const body = Object.entries(all).flatMap(([number, object]) => [`${number} 0 obj\n`, object, '\nendobj\n']);
  return Buffer.concat(['%PDF-1.7\n', ...body, 'trailer\n<< /Root 1 0 R /Size 9999 >>\n%%EOF\n'].map(bytesOf));
}

/** Objects 4 and 5: an attachment, and the stream that holds it. */
export const attachment = (name: string, data: Buffer) => ({
  4: `<< /Type /Filespec /F (${name}) /EF << /F 5 0 R >> >>`,
  5: data,
});
