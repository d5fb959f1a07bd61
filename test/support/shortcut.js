// Plain JavaScript, so that the shortcut engine's cases can import it too.

function counted(text) {
  const bytes = Buffer.from(`\0${text}`, 'utf16le');
  bytes.writeUInt16LE(text.length);
  return bytes;
}

/** A Windows shortcut with a relative path and arguments. */
export function shortcut(target, commandArguments, appended = Buffer.alloc(0)) {
  const header = Buffer.alloc(76);
  header.write('4c0000000114020000000000c000000000000046a8', 'hex');
  return Buffer.concat([header, counted(target), counted(commandArguments), Buffer.alloc(4), appended]);
}
