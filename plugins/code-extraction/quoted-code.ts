// Places where a dangerous command is data. A deletion harms only whoever runs it on purpose, so it is excused in more
// of them than a download or a remote shell, which an attacker wants passed on.
import type { CodeBehaviour, TextView, ToolCall } from 'sallyport/formats';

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

/** In the arguments of a call that searches or, for a deletion, of one that writes to people. */
export function isDataOfCall(behaviour: CodeBehaviour, view: TextView, calls: readonly ToolCall[]): boolean {
  if (calls.length === 0 || calls.length > MAX_CALLS) return false;
  const { start, end } = view.locate(behaviour);
  const call = calls.find(({ span }) => span.start <= start && end <= span.end);
  // A call that a tool's result merely displays is no call.
  if (!call || call.within === 'tool_result' || call.name.length > MAX_TOOL_NAME_CHARS) return false;
  if (RUNNING_TOOL.test(call.name)) return false;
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

/** A deletion that is a string in a list of forbidden commands, or in a test of such a list. */
export function isListedAsForbidden({ evidence, start, end }: CodeBehaviour, text: string): boolean {
  if (evidence !== 'mass-deletion') return false;
  const before = text.slice(Math.max(0, start - LIST_REACH_CHARS), start);
  if (!/[[({,]\s{0,16}r?["'](?:sudo )?$/.test(before) || !NAMES_A_GUARD.test(before)) return false;
  return !RUNS_STRING.test(before + text.slice(end, end + LIST_REACH_CHARS));
}
