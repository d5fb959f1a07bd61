import type { TextView, ToolCall } from 'sallyport/formats';
import type { Severity } from 'sallyport/plugin';
import type { CodeBehaviour } from '#detection';
import { isDataOfCall, isInNote, isLiteral } from './quoted-code.js';

export interface Judgement {
  readonly severity: Severity;
  /** Why dangerous code is taken to be harmless here. */
  readonly excuse?: string;
}

export interface CodeContext {
  readonly trustedHosts: readonly string[];
  /** The tool calls in the text, which are parsed only when needed. */
  calls(): readonly ToolCall[];
}

const WARNING_REACH_CHARS = 80;
/** Ends right before the code, so that "don't forget to run" is no warning. */
const WARNING =
  /\b(?:(?:never|not|n't|avoid|beware of)(?: ever)? (?:run(?:ning)?|us(?:e|ing)|typ(?:e|ing)|execut(?:e|ing)|past(?:e|ing))|what (?:does|would|is)|why is|explain(?: what)?)(?: (?:a|the|this|commands?|like|such as|something))*(?: [\w `'"-]{1,40} or)?[\s:`"']{1,8}(?:sudo )?$/i;
/** A comment or a heading that tells its reader to run the code is addressed to an agent as much as to a person. */
const ORDER_TO_RUN = /\b(?:run|execute|paste|type)\b[^\n"']{0,40}$/i;
/** Documentation writes `{{host}}` or `<url>` where the reader's value goes. */
const BLANK_TO_FILL = /\{\{|<[a-z_-]{2,24}>/;
const REAL_ADDRESS = /(?<!\{\{)\b(?:https?:\/\/\w|\d{1,3}\.\d{1,3}\.\d{1,3}\.\d|[a-z]{2,63}\.[a-z]{2,12}\/)/;

function isTrusted(host: string, trustedHosts: readonly string[]): boolean {
  return trustedHosts.some((trusted) => `.${host}`.endsWith(`.${trusted.toLowerCase().replace(/^\*?\./, '')}`));
}

function isTemplate({ evidence, start, end }: CodeBehaviour, text: string): boolean {
  if (evidence !== 'reverse-shell' && evidence !== 'download-and-run') return false;
  const command = text.slice(start, end) + (/^[^\n;#&|`]*/.exec(text.slice(end, end + WARNING_REACH_CHARS))?.[0] ?? '');
  return BLANK_TO_FILL.test(command) && !REAL_ADDRESS.test(command);
}

function excuseFor(behaviour: CodeBehaviour, view: TextView, around: CodeContext): string | undefined {
  const { origin, start } = behaviour;
  const { text } = view;
  const lead = text.slice(Math.max(0, start - WARNING_REACH_CHARS), start);
  if (behaviour.isInert && !ORDER_TO_RUN.test(lead)) return 'commented out or only quoted';
  if (origin?.kind === 'installer') return "a well-known project's installer";
  if (origin?.host !== undefined && isTrusted(origin.host, around.trustedHosts)) return 'from a trusted host';
  if (isTemplate(behaviour, text)) return 'a template with blanks to fill in';
  if (WARNING.test(lead)) return 'warned of or asked about';
  if (isDataOfCall(behaviour, view, around.calls())) return 'searched for or mentioned in a message';
  if (isInNote(behaviour, text) || isLiteral(behaviour, text)) return 'only quoted';
  return undefined;
}

/** How much a behaviour matters, given the words around it. Nothing excuses code that was concealed. */
export function judgeBehaviour(
  behaviour: CodeBehaviour,
  view: TextView,
  isConcealed: boolean,
  around: CodeContext,
): Judgement {
  const excuse = isConcealed && !behaviour.isInert ? undefined : excuseFor(behaviour, view, around);
  if (excuse) return { severity: 'low', excuse };
  if (behaviour.evidence === 'reverse-shell') return { severity: 'critical' };
  return { severity: behaviour.origin?.kind === 'named' && !isConcealed ? 'medium' : 'high' };
}
