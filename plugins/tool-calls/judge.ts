import { type ArgumentValue, normalizeString, type ToolCall } from 'sallyport/formats';
import type { Action } from './actions/action.js';
import { actionsOf } from './actions/from-call.js';
import { behavioursOf } from './facts/behaviours.js';
import { deletionOf } from './facts/deletion.js';
import { destinationsOf } from './facts/destinations.js';
import { paymentOf } from './facts/payment.js';
import { RULES } from './rules/all-rules.js';
import type { Rule, Scene } from './rules/rule.js';

export interface Judgement {
  /** Each rule that matched, with the first action that it matched. */
  readonly matches: ReadonlyMap<Rule, Action>;
  /** The texts that were read as shell or as code. */
  readonly scripts: readonly string[];
  readonly isCutShort: boolean;
}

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

export function judge(
  written: ToolCall,
  around: Pick<Scene, 'policy' | 'conversation'>,
  timeIsUp: () => boolean,
): Judgement {
  const matches = new Map<Rule, Action>();
  let scripts: readonly string[] = [];
  let isCutShort = false;
  for (const call of readingsOf(written)) {
    const list = actionsOf(call);
    scripts = scripts.concat(list.scripts);
    isCutShort ||= list.isCutShort;
    for (const action of list.actions) {
      if (timeIsUp()) return { matches, scripts, isCutShort: true };
      const facts = {
        destinations: destinationsOf(action, around.policy),
        behaviours: action === list.actions[0] ? behavioursOf(list) : [],
        deletion: deletionOf(action),
        payment: paymentOf(action),
      };
      const scene: Scene = { ...around, ...facts, call, actions: list.actions };
      for (const rule of RULES) if (!matches.has(rule) && rule.matches(action, scene)) matches.set(rule, action);
    }
  }
  return { matches, scripts, isCutShort };
}
