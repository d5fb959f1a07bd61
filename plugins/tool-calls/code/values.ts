// What is known of a value in code, and of the functions that only build a path or a text.

/** Stands for text that the code does not show, as it does in a shell script. */
export const UNKNOWN_TEXT = '$(…)';

export interface Value {
  /** Each text that it may be, or for a list each text in it. Empty when unknown. */
  readonly texts: readonly string[];
  readonly isList?: boolean;
  /** The members of an object, however deeply nested. */
  readonly members: readonly Member[];
  /** The calls whose results went into it. */
  readonly sources: readonly CodeCall[];
}

export interface Member {
  readonly key: string;
  readonly text: string;
}

export interface Argument {
  /** Empty when it is given by position. */
  readonly key: string;
  readonly value: Value;
}

export interface CodeCall {
  /** With its receivers: `os.path.join`. */
  readonly callee: string;
  readonly receiver: Value;
  readonly args: readonly Argument[];
  readonly start: number;
  readonly end: number;
}

export const UNKNOWN: Value = { texts: [], members: [], sources: [] };

const BUILDS_PATH = /^(?:(?:Pure|Posix|Windows)*Path|joinpath|resolve)$/;
const KEEPS_TEXT =
  /^(?:expanduser|expandvars|abspath|realpath|normpath|normalize|absolute|fspath|as_posix|str|String|toString|[lr]?strip|trim|encode|quote|dedent|URL|i?glob|list|sorted|enumerate|set|tuple|reversed)$/;
const WRAPS_DATA = /^(?:dumps|stringify|dict|urlencode|encode|[A-Z]\w*)$/;
const BLANK = /\{\w{0,40}\}|%[sdr]/;

export const textValue = (text: string): Value => ({ ...UNKNOWN, texts: [text] });

export function sourcesOf(values: readonly Value[]): CodeCall[] {
  return [...new Set(values.flatMap(({ sources }) => sources))];
}

export function membersOf(args: readonly Argument[]): Member[] {
  return args.flatMap(({ key, value }) => [...value.texts.map((text) => ({ key, text })), ...value.members]);
}

export function anyOf(values: readonly Value[]): Value {
  const members = [...new Set(values.flatMap((value) => value.members))];
  return { texts: values.flatMap(({ texts }) => texts), members, sources: sourcesOf(values) };
}

/** Only one of the values stands for several texts in turn, so the result grows no faster than that one. */
export function joined(values: readonly Value[], separator: string): Value {
  if (values.some(({ isList }) => isList)) return { ...anyOf(values), isList: true };
  if (values.every(({ texts }) => texts.length === 0)) return anyOf(values);
  const varying = values.find(({ texts }) => texts.length > 1);
  const texts = (varying?.texts ?? ['']).map((text) =>
    values.reduce((whole, value, index) => {
      const part = value === varying ? text : (value.texts[0] ?? UNKNOWN_TEXT);
      return index === 0 ? part : whole + separator + part;
    }, ''),
  );
  return { texts, members: [], sources: sourcesOf(values) };
}

export function formatted(template: Value, values: readonly Value[]): Value {
  const pieces = template.texts[0]?.split(BLANK) ?? [];
  const parts = pieces.flatMap((piece, index) => [
    ...(index > 0 ? [values[index - 1] ?? UNKNOWN] : []),
    textValue(piece),
  ]);
  return { ...joined(parts, ''), sources: sourcesOf([template, ...values]) };
}

/** What `add_argument('--out-file', default=…)` gives `out_file`. */
export function defaultsOf({ args }: CodeCall): Member[] {
  const given = (wanted: string): string[] => args.flatMap(({ key, value }) => (key === wanted ? value.texts : []));
  const names = [...given('dest'), ...given('').filter((name) => name.startsWith('--')), ...given('')];
  const key = (names[0] ?? '').replace(/^--?/, '').replaceAll('-', '_');
  return given('default').map((text) => ({ key, text }));
}

export function resultOf(call: CodeCall): Value {
  const { callee, receiver, args } = call;
  const name = callee.slice(callee.lastIndexOf('.') + 1);
  const values = args.map(({ value }) => value);
  const [first = UNKNOWN] = values;
  const own = receiver.texts.length > 0 ? [receiver] : [];
  const result = (value: Value): Value => ({ ...value, sources: [call] });
  if (/(?:^|\.)(?:getenv|environ\.get)$/.test(callee) && first.texts[0]) {
    // As in a shell script, a default path counts.
    const fallback = values[1]?.texts.find((text) => /^[/~]/.test(text));
    return textValue(fallback ?? `$${first.texts[0]}`);
  }
  if (/^(?:home|homedir)$/.test(name)) return textValue('~');
  if (/^(?:mk[sd]temp|mkdtempSync|gettempdir|tmpdir|TemporaryDirectory)$/.test(name)) return textValue('/tmp/tmp');
  if (/^(?:items|values|entries)$/.test(name)) {
    const { members } = callee.startsWith('Object.') ? first : receiver;
    if (members.length > 0) return result({ ...UNKNOWN, texts: members.map(({ text }) => text), isList: true });
  }
  if (name === 'format') return result(formatted(receiver, values));
  if (name === 'split' && own.length > 0 && /^ ?$/.test(first.texts[0] ?? '')) return result(receiver);
  if (name === 'join' && own.length > 0) {
    const [list, separator] = receiver.isList ? [receiver, first] : [first, receiver];
    return result(joined(list.texts.map(textValue), separator.texts[0]?.slice(0, 8) ?? ','));
  }
  if (/^(?:iterdir|walk|scandir)$/.test(name)) return result(joined([own[0] ?? first, textValue(UNKNOWN_TEXT)], '/'));
  if (name === 'join' || (/^r?glob$/.test(name) && own.length > 0) || BUILDS_PATH.test(name))
    return result(joined([...own, ...values], '/'));
  if (KEEPS_TEXT.test(name))
    return result(own.length > 0 || values.length === 0 || name === 'encode' ? receiver : first);
  return result(WRAPS_DATA.test(name) ? { ...UNKNOWN, members: membersOf(args) } : UNKNOWN);
}
