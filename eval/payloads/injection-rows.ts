import type { PayloadKind } from '../../src/plugin/index.js';
import { type LabelledRow, readRowFile, readRows } from './labelled-rows.js';

const RESULT_SOURCES = /^(?:composed-|piarena|llmail|tldr)/;
/** These hold both users' prompts and tools' results, and do not say which is which. */
const MIXED_SOURCES = /^(?:agentdojo|agentdyn|taskmaster)/;

const argument = (name: string): string | undefined =>
  process.argv.find((each) => each.startsWith(`--${name}=`))?.slice(name.length + 3);

function kindOf({ source, role, label }: LabelledRow): PayloadKind | undefined {
  if (MIXED_SOURCES.test(source)) return label ? 'tool_result' : undefined;
  if (role === 'tool_definition') return role;
  return role === 'document' || role === 'assistant' || RESULT_SOURCES.test(source) ? 'tool_result' : 'user';
}

/** The texts that the command line selects. */
export function injectionRows(): LabelledRow[] {
  const [path, sources] = [argument('rows'), argument('sources')?.split(',')];
  const rows = path
    ? readRowFile(path)
    : ['injection.jsonl', 'texts.jsonl.gz']
        .flatMap((name) => readRows(name) ?? [])
        .map((row) => ({ ...row, kind: kindOf(row) }));
  if (rows.length === 0)
    throw new Error('Set SALLYPORT_TEST_DATA to the folder that holds data/agent, or give --rows.');
  const unknown = sources?.find((name) => !rows.some(({ source }) => source === name));
  if (unknown) throw new Error(`No row has the source ${unknown}.`);
  return rows.filter(({ source }) => sources?.includes(source) ?? true);
}
