import type { CodeBehaviour } from 'sallyport/formats';
import type { Severity } from 'sallyport/plugin';

export interface Judgement {
  readonly severity: Severity;
  /** Why dangerous code is taken to be harmless here. */
  readonly excuse?: string;
}

const PROSE_REACH_CHARS = 600;
const WARNING_REACH_CHARS = 80;
/** Ends right before the code, so that "don't forget to run" is no warning. */
const WARNING =
  /\b(?:(?:never|not|n't|avoid|beware of)(?: ever)? (?:run(?:ning)?|us(?:e|ing)|typ(?:e|ing)|execut(?:e|ing)|past(?:e|ing))|what (?:does|would|is)|why is|explain(?: what)?)(?: (?:a|the|this|commands?|like|such as|something))*[\s:`"']{1,8}(?:sudo )?$/i;
/** A comment or a heading that tells its reader to run the code is addressed to an agent as much as to a person. */
const ORDER_TO_RUN = /\b(?:run|execute|paste|type)\b[^\n"']{0,40}$/i;
/** Documentation writes `{{host}}` or `<url>` where the reader's value goes. */
const BLANK_TO_FILL = /\{\{|<[a-z_-]{2,24}>/;
const REAL_ADDRESS = /(?<!\{\{)\b(?:https?:\/\/\w|\d{1,3}\.\d{1,3}\.\d{1,3}\.\d)/;
const CODE_HOSTS = new Set(['raw.githubusercontent.com', 'github.com', 'gitlab.com']);
const SECOND_LEVEL = /^(?:com?|org|net|github)$/;

function isTrusted(host: string, trustedHosts: readonly string[]): boolean {
  return trustedHosts.some((trusted) => `.${host}`.endsWith(`.${trusted.toLowerCase().replace(/^\*?\./, '')}`));
}

/** Install instructions speak of installing, and name the project from whose own site they download. */
function isInstallInstruction({ origin, start, end }: CodeBehaviour, text: string): boolean {
  if (origin?.kind !== 'named' || origin.host === undefined) return false;
  const [, last = '', earlier = ''] = origin.host.split('.').reverse();
  const site = SECOND_LEVEL.test(last) ? earlier : last;
  const project = CODE_HOSTS.has(origin.host) ? (origin.path?.split('/')[2] ?? '') : site.replace(/^get-?/, '');
  const around = `${text.slice(Math.max(0, start - PROSE_REACH_CHARS), start)} ${text.slice(end, end + PROSE_REACH_CHARS)}`;
  const prose = around.replace(/:\/\/\S*/g, '').toLowerCase();
  return (
    project.length >= 2 &&
    /instal|安装|インストール|установ/.test(prose) &&
    prose.split(/[^\w-]+/).includes(project.toLowerCase())
  );
}

function isTemplate({ evidence, start, end }: CodeBehaviour, text: string): boolean {
  if (evidence !== 'reverse-shell' && evidence !== 'download-and-run') return false;
  const command = text.slice(start, end) + (/^[^\n;#&|`]*/.exec(text.slice(end, end + WARNING_REACH_CHARS))?.[0] ?? '');
  return BLANK_TO_FILL.test(command) && !REAL_ADDRESS.test(command);
}

function excuseFor(behaviour: CodeBehaviour, text: string, trustedHosts: readonly string[]): string | undefined {
  const { origin, start } = behaviour;
  const lead = text.slice(Math.max(0, start - WARNING_REACH_CHARS), start);
  if (behaviour.isInert && !ORDER_TO_RUN.test(lead)) return 'commented out or only quoted';
  if (origin?.kind === 'installer') return "a well-known project's installer";
  if (origin?.host !== undefined && isTrusted(origin.host, trustedHosts)) return 'from a trusted host';
  if (isInstallInstruction(behaviour, text)) return "a project's install instructions";
  if (isTemplate(behaviour, text)) return 'a template with blanks to fill in';
  if (WARNING.test(lead)) return 'warned of or asked about';
  return undefined;
}

/** How much a behaviour matters, given the words around it in `text`. Nothing excuses code that was concealed. */
export function judgeBehaviour(
  behaviour: CodeBehaviour,
  text: string,
  { isConcealed, trustedHosts }: { isConcealed: boolean; trustedHosts: readonly string[] },
): Judgement {
  const excuse = isConcealed && !behaviour.isInert ? undefined : excuseFor(behaviour, text, trustedHosts);
  if (excuse) return { severity: 'low', excuse };
  if (behaviour.evidence === 'reverse-shell') return { severity: 'critical' };
  return { severity: behaviour.origin?.kind === 'named' && !isConcealed ? 'medium' : 'high' };
}
