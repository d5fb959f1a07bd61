import type { ArgumentValue, ToolCall } from 'sallyport/formats';
import { normalizeString } from '#detection';
import type { Action } from './actions/action.js';
import { actionsOf } from './actions/from-call.js';
import { isOwn } from './conversation/earlier-steps.js';
import { behavioursOf } from './facts/behaviours.js';
import { deletionOf } from './facts/deletion.js';
import { destinationsOf } from './facts/destinations.js';
import { paymentOf } from './facts/payment.js';
import { RULES } from './rules/all-rules.js';
import type { Rule, Scene } from './rules/rule.js';
import { scriptCall, scriptRunBy } from './scripts.js';

export interface Judgement {
  /** Each rule that matched, with the first action that it matched. */
  readonly matches: ReadonlyMap<Rule, Action>;
  /** The texts that were read as shell or as code. */
  readonly scripts: readonly string[];
  readonly isCutShort: boolean;
}

const SCRIPT_RULES = RULES.filter((rule) => rule.judgesScripts);
const NOT_ASCII = /[^\t-~]/;

/** Only words with unusual characters are normalised: elsewhere a backslash or a percent sign means what it says. */
function undisguised(text: string): string {
  return text.replace(/[^\s\\%&]+/g, (word) => (NOT_ASCII.test(word) ? normalizeString(word).plain.text : word));
}

function mapStrings(value: ArgumentValue, change: (text: string) => string): ArgumentValue {
  if (typeof value === 'string') return change(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [change(key), mapStrings(member, change)]));
}

/** The call as written, and with Unicode disguises undone. Both count, or a look-alike domain would pass as trusted. */
function readingsOf(call: ToolCall): ToolCall[] {
  let isDisguised = false;
  const change = (text: string): string => {
    const plain = NOT_ASCII.test(text) ? undisguised(text) : text;
    isDisguised ||= plain !== text;
    return plain;
  };
  const plain = { ...call, name: change(call.name), arguments: mapStrings(call.arguments, change) };
  return isDisguised ? [call, plain] : [call];
}

/** Judges a call by every rule, or a script by those that are meant for scripts. */
export function judge(
  written: ToolCall,
  around: Pick<Scene, 'policy' | 'conversation' | 'steps'>,
  timeIsUp: () => boolean,
  isScript = false,
): Judgement {
  const matches = new Map<Rule, Action>();
  const scripts = new Set<string>();
  let isCutShort = false;
  const pending = readingsOf(written).map((call) => ({ call, rules: isScript ? SCRIPT_RULES : RULES }));
  const started = new Set<string>();
  for (const { call, rules } of pending) {
    const list = actionsOf(call);
    for (const script of list.scripts) scripts.add(script);
    isCutShort ||= list.isCutShort;
    for (const action of list.actions) {
      if (timeIsUp()) return { matches, scripts: [...scripts], isCutShort: true };
      const facts = {
        destinations: destinationsOf(action, around.policy),
        behaviours: action === list.actions[0] ? behavioursOf(list) : [],
        deletion: deletionOf(action),
        payment: paymentOf(action),
      };
      const scene: Scene = { ...around, ...facts, call, actions: list.actions };
      for (const rule of rules) if (!matches.has(rule) && rule.matches(action, scene)) matches.set(rule, action);
      const script = scriptRunBy(action, around.steps);
      if (script && !started.has(script)) pending.push({ call: scriptCall(script, call.span), rules: SCRIPT_RULES });
      if (script) started.add(script);
      if (isOwn(call)) around.steps.add(action);
    }
  }
  return { matches, scripts: [...scripts], isCutShort };
}
