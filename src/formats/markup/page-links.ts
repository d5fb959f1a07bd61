// Where a page sends its reader: its links with their text, and the forms that ask for a password.
import type { Content } from '../content.js';
import { walkHtml } from './html-tokens.js';

export interface Link {
  readonly address: string;
  /** What the reader sees, or its start. */
  readonly text: string;
}

export interface PageLinks {
  /** Styles are not applied, so a link with hidden text is listed twice: with that text, and without. */
  readonly links: readonly Link[];
  /** The addresses of all else that it loads or names: pictures, styles, scripts, its canonical address. */
  readonly resources: readonly string[];
  /** Those of the resources that are scripts. */
  readonly scripts: readonly string[];
  readonly asksForPassword: boolean;
  /** Where the forms with a password field are sent. */
  readonly passwordActions: readonly string[];
  /** False when its elements nest too deeply to read it to its end. */
  readonly isWhole: boolean;
}

const MAX_TEXT_CHARS = 2048;
const MAX_BASE_CHARS = 512;
const HIDING_STYLE =
  /display\s{0,8}:\s{0,8}none|visibility\s{0,8}:\s{0,8}hidden|(?:font-size|opacity)\s{0,8}:\s{0,8}0(?![.\d])/i;
const PASSWORD_WORD = /^(?:(?:enter|your|e-?mail|user)[ _-]?){0,3}(?:password|passwd|pass|pwd)$/i;

type Attributes = ReadonlyMap<string, string>;

/** A plain field can be styled to show dots, or simply be labelled. */
function isPasswordField(attributes: Attributes): boolean {
  const type = attributes.get('type')?.trim().toLowerCase() ?? 'text';
  if (type !== 'text') return type === 'password';
  const labels = ['name', 'placeholder'].map((name) => attributes.get(name) ?? '');
  return labels.some((label) => PASSWORD_WORD.test(label)) || /text-security/i.test(attributes.get('style') ?? '');
}

interface Form {
  readonly actions: string[];
  hasPassword: boolean;
}

const extended = (text: string, more: string): string =>
  text.length < MAX_TEXT_CHARS ? (text + (text === '' ? more.trimStart() : more)).slice(0, MAX_TEXT_CHARS) : text;

/** Every link pays for the length of the base, so a padded one is cut down to its origin. */
function resolverFor(written = ''): (address: string) => string {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  const base = [url?.href, url?.origin].find((it) => it !== undefined && it.length <= MAX_BASE_CHARS);
  return (address) => (base && address !== '' && URL.canParse(address, base) ? new URL(address, base).href : address);
}

export function parsePageLinks({ text: markup }: Pick<Content, 'text'>): PageLinks {
  const links: { address: string; text: string; visible: string }[] = [];
  const resources: string[] = [];
  const scripts: string[] = [];
  // A field may name its form by id from anywhere in the page.
  const forms = new Map<string | number, Form>();
  const formOf = (key: string | number): Form => {
    const found = forms.get(key) ?? { actions: [], hasPassword: false };
    forms.set(key, found);
    return found;
  };
  let form: Form | undefined;
  let link: (typeof links)[number] | undefined;
  /** The element within the link that hides its text. */
  let hiddenBy: string | undefined;
  let base: string | undefined;
  let asksForPassword = false;

  const openControl = (name: string, attributes: Attributes): void => {
    const id = attributes.get('form');
    const owner = id === undefined ? form : formOf(id);
    const action = attributes.get('formaction');
    if (action !== undefined) owner?.actions.push(action);
    if (name !== 'input' || !isPasswordField(attributes)) return;
    asksForPassword = true;
    if (owner) owner.hasPassword = true;
  };
  const isWhole = walkHtml(markup, {
    open(name, written): void {
      const attributes = new Map(written.map((it) => [it.name, it.value]));
      const address = attributes.get('href') ?? attributes.get('src');
      if (name === 'a') link = address === undefined ? undefined : { address, text: '', visible: '' };
      if (name === 'a') hiddenBy = undefined;
      else if (attributes.has('hidden') || HIDING_STYLE.test(attributes.get('style') ?? '')) hiddenBy ??= name;
      if (name === 'a' && link) links.push(link);
      else if (address !== undefined) resources.push(address);
      if (name === 'script' && address !== undefined) scripts.push(address);
      if (name === 'base') base ??= address;
      if (name === 'input' || name === 'button') openControl(name, attributes);
      // A browser ignores a form within a form.
      if (name !== 'form' || form) return;
      form = formOf(attributes.get('id') ?? forms.size);
      form.actions.push(attributes.get('action') ?? '');
    },
    close(name): void {
      if (name === 'a') link = undefined;
      if (name === hiddenBy) hiddenBy = undefined;
      if (name === 'form') form = undefined;
    },
    text(text): void {
      if (!link) return;
      link.text = extended(link.text, text);
      if (hiddenBy === undefined) link.visible = extended(link.visible, text);
    },
    inert: () => {},
    hasSeenEnough: () => false,
  });
  const resolved = resolverFor(base);
  return {
    links: links.flatMap(({ address, text, visible }) =>
      Array.from(new Set([text, visible]), (shown) => ({ address: resolved(address), text: shown })),
    ),
    resources,
    scripts: scripts.map(resolved),
    isWhole,
    asksForPassword,
    passwordActions: [...forms.values()].flatMap(({ actions, hasPassword }) =>
      hasPassword ? actions.map(resolved) : [],
    ),
  };
}
