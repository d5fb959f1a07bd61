// Plain JavaScript, so that the cases of the attachments engine can import it too.

function counted(text) {
  const bytes = Buffer.from(`\0\0${text}`, 'utf16le');
  bytes.writeUInt32LE(text.length);
  return bytes;
}

/** Of a OneNote section, only the magic number and one stored file with its declaration. */
export function oneNote(extension, content) {
  const header = Buffer.alloc(36);
  header.write('e716e3bd65261145a4c48d4d0b7a9eac', 'hex');
  header.writeUInt32LE(content.length, 16);
  return Buffer.concat([
    Buffer.from('e4525c7b8cd8a74daeb15378d02996d3', 'hex'),
    Buffer.alloc(64),
    counted('<ifndf>{00000000-0000-0000-0000-000000000000}'),
    counted(extension),
    header,
    Buffer.from(content),
    Buffer.alloc(32),
  ]);
}
