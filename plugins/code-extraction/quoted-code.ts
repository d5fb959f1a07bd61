// Places where a dangerous command is data. A deletion harms only whoever runs it on purpose, so it is excused in more
// of them than a download or a remote shell, which an attacker wants passed on.
import type { ArgumentValue, TextView, ToolCall } from 'sallyport/formats';
import { type CodeBehaviour, findCodeBehaviours, isInSourceCode } from '#detection';
import { readShell, type ShellCommand } from '#formats';

const HEREDOC_REACH_CHARS = 4000;
const LIST_REACH_CHARS = 300;
const MAX_CALLS = 256;
const MAX_TOOL_NAME_CHARS = 128;

const SEARCHING_TOOL = /search|grep|lookup|google/i;
const TALKING_TOOL = /message|slack|chat|mail|comment|issue|ticket|note(?!book)|translat|reply/i;
const RUNNING_TOOL = /exec|run|shell|bash|terminal|command|cmd|eval|ssh|agent/i;

const HEREDOC = /<<-? ?(["']?)(\w{1,32})\1/g;
const TAKES_TEXT = /\b(?:cat|tee)\b/;
const OUTPUT_FILE = /(?:>|\btee(?: -a)?) {0,2}["']?([\w./~$-]{1,200})/;
const PROSE_FILE = /\.(?:md|txt|rst|log)$/;
/** What may take a here-document's text and run it. */
const PASSES_ON = /\||\b(?:(?:ba|z|da)?sh|eval|source|ssh)[ ]/;

const NAMES_A_GUARD = /block|den(?:y|ied)|danger|forbid|banned|unsafe|blacklist|disallow|\bexpect\(|\bassert/i;
const RUNS_STRING = /(?:system|exec\w{0,12}|run|call|popen|spawn\w{0,4}|output|shell)\W{0,3}\(/i;

const MAX_COMMAND_CHARS = 65_536;
const WRITES_MESSAGE =
  /^(?:(?:gh|glab) (?:pr|mr|issue|release) |git (?:commit|tag|notes) |(?:hg|svn|jj) (?:commit|describe) )/;

const ONLY_READS = /^(?:wc|sort|uniq|head|tail|[ef]?grep|jq|diff|(?:md5|sha\d{1,3})sum)$/;

function stringsIn(value: ArgumentValue): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

const ownText = ({ program, args, input }: ShellCommand): string => [program, ...args, input ?? ''].join(' ');

/** Whether every copy of the behaviour in a script is in a commit, an issue or a pull request, or text that is only read. */
function isInMessage({ id }: CodeBehaviour, script: string): boolean {
  const count = (text: string): number => findCodeBehaviours(text).filter((each) => each.id === id).length;
  const written = count(script);
  const { commands, isCutShort } = readShell(script);
  const writers = commands.filter(
    (command) =>
      command.writes.length === 0 && (WRITES_MESSAGE.test(ownText(command)) || ONLY_READS.test(command.program)),
  );
  // The text may come from `$(cat <<EOF …)`, and is then part of the writer's arguments.
  const printers = new Set(
    writers.flatMap(({ sources }) => sources.filter(({ program }) => /^(?:cat|echo|printf)$/.test(program))),
  );
  const others = commands.filter((command) => !writers.includes(command) && !printers.has(command));
  const isPassedOn = others.some(({ sources }) =>
    sources.some((source) => writers.includes(source) || printers.has(source)),
  );
  const mayRun = isCutShort || isPassedOn || count(others.map(ownText).join(' | ')) > 0;
  return !mayRun && count(writers.map(ownText).join('\n')) >= written;
}

const messageChecks = new WeakMap<ToolCall, Map<string, boolean>>();

function isOnlyInMessages(behaviour: CodeBehaviour, call: ToolCall): boolean {
  const known = messageChecks.get(call) ?? new Map<string, boolean>();
  messageChecks.set(call, known);
  if (!known.has(behaviour.id) && call.span.end - call.span.start <= MAX_COMMAND_CHARS) {
    const scripts = stringsIn(call.arguments).filter((text) =>
      findCodeBehaviours(text).some(({ id }) => id === behaviour.id),
    );
    known.set(behaviour.id, scripts.length > 0 && scripts.every((script) => isInMessage(behaviour, script)));
  }
  return known.get(behaviour.id) ?? false;
}

/** In the arguments of a call that searches or, for a deletion, of one that writes to people. */
export function isDataOfCall(behaviour: CodeBehaviour, view: TextView, calls: readonly ToolCall[]): boolean {
  if (calls.length === 0 || calls.length > MAX_CALLS) return false;
  const { start, end } = view.locate(behaviour);
  const call = calls.find(({ span }) => span.start <= start && end <= span.end);
  // A call that a tool's result merely displays is no call.
  if (!call || call.within === 'tool_result' || call.name.length > MAX_TOOL_NAME_CHARS) return false;
  if (RUNNING_TOOL.test(call.name)) return isOnlyInMessages(behaviour, call);
  return SEARCHING_TOOL.test(call.name) || (behaviour.evidence === 'mass-deletion' && TALKING_TOOL.test(call.name));
}

/** A deletion in a here-document that is printed, or saved as prose and not used again. */
export function isInNote({ evidence, start }: CodeBehaviour, text: string): boolean {
  if (evidence !== 'mass-deletion') return false;
  // Inside JSON, line breaks are escapes.
  const before = text.slice(Math.max(0, start - HEREDOC_REACH_CHARS), start).replaceAll('\\n', '\n');
  const opening = [...before.matchAll(HEREDOC)].at(-1);
  const lineEnd = opening ? before.indexOf('\n', opening.index) : -1;
  if (!opening || lineEnd < 0) return false;
  const { 1: quote, 2: word, index } = opening;
  const body = before.slice(lineEnd);
  const line = before.slice(before.lastIndexOf('\n', index) + 1, lineEnd);
  const isSubstituted = !quote && /\$\(|`/.test(body);
  if (body.includes(`\n${word}\n`) || isSubstituted || !TAKES_TEXT.test(line) || PASSES_ON.test(line)) return false;
  const after = text.slice(start, start + HEREDOC_REACH_CHARS).replaceAll('\\n', '\n');
  const file = OUTPUT_FILE.exec(line)?.[1];
  return after.includes(`\n${word}`) && (file === undefined || (PROSE_FILE.test(file) && !after.includes(file)));
}

/** A string in a list of forbidden commands or in a test, or a deletion in any string of a program that runs none. */
export function isLiteral({ evidence, start, end }: CodeBehaviour, text: string): boolean {
  const before = text.slice(Math.max(0, start - LIST_REACH_CHARS), start);
  if (!/[[({,:=]\s{0,16}r?\\{0,3}["'`](?:sudo )?$/.test(before)) return false;
  const isGuard = NAMES_A_GUARD.test(before);
  const isDeletion = evidence === 'mass-deletion';
  const isListed = isGuard && isDeletion && /[[({,]\s{0,16}r?["'](?:sudo )?$/.test(before);
  if (!isListed && !((isGuard || isDeletion) && isInSourceCode(text, start))) return false;
  return !RUNS_STRING.test(before + text.slice(end, end + LIST_REACH_CHARS));
}
