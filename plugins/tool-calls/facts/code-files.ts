// Which files a function call in Python, JavaScript, Ruby or PHP reads, changes or removes.
import type { CodeCall } from '../code/values.js';
import { exactly } from '../words.js';

export interface FileUse {
  readonly read: readonly string[];
  readonly written: readonly string[];
  readonly removed: readonly string[];
}

const OPENS = exactly('f?open, openSync, FileIO, FileInput, input, ZipFile');
const READS = exactly(`
  read(?:_\\w+|File|FileSync|lines)?, createReadStream, file_get_contents, load\\w*, dotenv_values, connect, upload\\w*, add, getline`);
const WRITES = exactly(`
  write_(?:text|bytes), (?:write|append|output)File(?:Sync)?, createWriteStream, file_put_contents, f?truncate(?:Sync)?,
  to_(?:csv|json), save(?:txt)?`);
const WRITES_BY_CLASS = /\b(?:File|IO|Bun|Deno)\.write\w{0,12}$/;
const REMOVES = exactly(
  'unlink(?:Sync)?, rm(?:dir)?(?:Sync)?, rmtree, removedirs, rm_r?f?, rimraf, send2trash, (?:remove|emptyDir)Sync',
);
/** Lists and sets have a `remove` too. */
const REMOVES_BY_MODULE = /^(?:remove|.{0,80}\b(?:os|fse?|File|FileUtils|Deno)\W{0,3}\.(?:remove|delete))$/;
const COPIES = exactly('copy(?:2|file|tree|File|FileSync|Sync)?, cp(?:Sync|_r)?, (?:sym)?link(?:Sync)?, urlretrieve');
const MOVES = /(?:^|\.)(?:move|mv|renames?|renameSync|moveSync)$|\bos\.replace$/;
const PATH_KEY = exactly('file, files, path, name, filename, src, source');
const WRITING_MODE = /^(?:[rbt]{0,2}[wax+][bt+]{0,2}(?::\w{0,3})?|O_\w+)$/;

export function fileUseOf({ callee, receiver, args }: CodeCall): FileUse {
  const name = callee.slice(callee.lastIndexOf('.') + 1);
  // A path object is its own methods' first argument.
  const given = args.filter(({ key }) => key === '').map(({ value }) => value.texts);
  const positional = receiver.texts.length > 0 && !receiver.isList ? [receiver.texts, ...given] : given;
  const named = (key: RegExp): readonly string[] | undefined => args.find((arg) => key.test(arg.key))?.value.texts;
  const first = named(PATH_KEY) ?? positional[0] ?? [];
  const second = named(/^(?:dst|dest|destination|target)$/) ?? positional[1] ?? [];
  const none: FileUse = { read: [], written: [], removed: [] };
  if (OPENS.test(name)) {
    const modes = [...(named(/^(?:mode|flags)$/) ?? []), ...positional.slice(1).flat()];
    const writes = modes.some((mode) => WRITING_MODE.test(mode)) || named(/^inplace$/) !== undefined;
    return writes ? { ...none, written: first } : { ...none, read: first };
  }
  if (WRITES.test(name) || WRITES_BY_CLASS.test(callee)) return { ...none, written: first };
  if (REMOVES.test(name) || REMOVES_BY_MODULE.test(callee)) return { ...none, removed: first };
  if (COPIES.test(name) || MOVES.test(callee)) return { ...none, read: first, written: second };
  return READS.test(name) || name === 'put' ? { ...none, read: first } : none;
}

export function movesFile({ callee }: CodeCall): boolean {
  return MOVES.test(callee);
}
