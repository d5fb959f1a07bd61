import CFB from 'cfb';
import { fields, zip } from './archives.js';

type Data = string | Buffer;

const wide = (text: string) => Buffer.from(text, 'utf16le');
const join = (...parts: Data[]) =>
  Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part, 'latin1') : part)));
const counted = (data: Data) => join(fields([4, data.length]), data);

/** Written by another implementation than the one under test. */
export function compoundFile(streams: Record<string, Data>): Buffer {
  const file = CFB.utils.cfb_new();
  for (const [path, data] of Object.entries(streams)) CFB.utils.cfb_add(file, `/${path}`, join(data));
  CFB.utils.cfb_del(file, '/\u0001Sh33tJ5');
  return Buffer.from(CFB.write(file, { type: 'buffer' }));
}

/** Valid VBA compression that uses literals only. */
function compressVba(data: Buffer): Buffer {
  const chunks: Data[] = ['\x01'];
  for (let start = 0; start < data.length; start += 3600) {
    const chunk = data.subarray(start, start + 3600);
    const groups = Array.from({ length: Math.ceil(chunk.length / 8) }, (_, index) =>
      join('\0', chunk.subarray(index * 8, index * 8 + 8)),
    );
    const packed = join(...groups);
    chunks.push(fields([2, 0xb000 | (packed.length - 1)]), packed);
  }
  return join(...chunks);
}

export function vbaStreams(modules: Record<string, string>, folder = 'VBA'): Record<string, Buffer> {
  const compiled = Buffer.alloc(24, 0xee);
  const record = (id: number, body: Data) => join(fields([2, id]), counted(body));
  const list = Object.keys(modules).map((name) => join(record(0x1a, name), record(0x31, fields([4, compiled.length]))));
  return Object.fromEntries([
    [`${folder}/dir`, compressVba(join(record(0x09, '\0\0\0\0'), '\0\0', ...list))],
    ...Object.entries(modules).map(([name, source]) => [
      `${folder}/${name}`,
      join(compiled, compressVba(join(`Attribute VB_Name = "${name}"\r\n${source}`))),
    ]),
  ]);
}

export function wordStreams(text: string, { flags = 0, template = '' } = {}): Record<string, Buffer> {
  const pieces = join('\x02', counted(fields([4, 0], [4, text.length], [2, 0], [4, 1024], [2, 0])));
  const strings = join(fields([2, 0xffff], [2, 18], [2, 0], [2, 0], [2, template.length]), wide(template));
  const header = Buffer.alloc(1024);
  fields([2, 0xa5ec], [2, 0xc1], [2, 0], [4, 0], [2, flags]).copy(header);
  fields([4, pieces.length], [4, strings.length], [4, 0], [4, pieces.length]).copy(header, 0x19a);
  return { WordDocument: join(header, wide(text)), '0Table': join(pieces, strings) };
}

export const excelRecord = (type: number, ...parts: Data[]) =>
  join(fields([2, type], [2, join(...parts).length]), ...parts);
export const workbook = (...records: Buffer[]) =>
  compoundFile({ Workbook: join(excelRecord(0x809, fields([2, 0x600], [2, 5])), ...records) });

/** A hidden macro sheet with `Auto_Open` pointing at `=EXEC("program")`. */
export function macroWorkbook(program: string): Buffer {
  const tokens = join(fields([1, 0x17], [1, program.length], [1, 0]), program, fields([1, 0x42], [1, 1], [2, 110]));
  return workbook(
    excelRecord(0x85, fields([4, 0], [1, 2], [1, 1], [1, 1], [1, 0]), 'M'),
    excelRecord(0x18, fields([2, 0x20], [1, 0], [1, 1]), Buffer.alloc(10), '\0\x01'),
    excelRecord(0x06, Buffer.alloc(20), fields([2, tokens.length]), tokens),
  );
}

export const packagedFile = (name: string, data: Data) =>
  join(fields([2, 2]), `Report\0C:\\${name}\0`, fields([2, 0], [2, 3]), counted(`C:\\Temp\\${name}\0`), counted(data));

export const nativeStream = (name: string, data: Data) => ({ '\x01Ole10Native': counted(packagedFile(name, data)) });

export const rtfObjectDigits = (className: string, data: Buffer) =>
  join(fields([4, 0x501], [4, 2]), counted(`${className}\0`), counted(''), counted(''), counted(data)).toString('hex');

export const wordXml = (body: string) =>
  `<?xml version="1.0"?><w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`;

export const externalRelationship = (type: string, target: string) =>
  `<?xml version="1.0"?><Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="a" ` +
  `Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/${type}" Target="${target}" TargetMode="External"/></Relationships>`;

export const docx = (parts: Record<string, Data>) =>
  zip({ '[Content_Types].xml': '<?xml version="1.0"?><Types/>', 'word/document.xml': wordXml(''), ...parts });

export const xlsx = (parts: Record<string, Data>) =>
  zip({ '[Content_Types].xml': '<?xml version="1.0"?><Types/>', 'xl/workbook.xml': '<workbook></workbook>', ...parts });
