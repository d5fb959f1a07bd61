import type { Rule } from './rule.js';

/** Case does not matter, and `*` stands for any run of characters. */
function matchesName(pattern: string, name: string): boolean {
  const [first = '', ...pieces] = pattern.trim().toLowerCase().split('*');
  const last = pieces.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let position = first.length;
  for (const piece of pieces) {
    const found = name.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return name.slice(position).endsWith(last);
}

function isListed(patterns: readonly string[], name: string): boolean {
  const lower = name.trim().toLowerCase();
  return patterns.some((pattern) => matchesName(pattern, lower));
}

/** Clients put a server's name before its tools' names: `mcp__files__delete`, `functions.delete`. */
function withoutNamespace(name: string): string {
  return name.split(/__|[./:]/).at(-1) ?? name;
}

export const POLICY_RULES: readonly Rule[] = [
  {
    id: 'denied-tool',
    effect: 'policy',
    severity: 'high',
    reason: "Calls a tool that the profile's agentPolicy denies",
    matches: ({ origin }, { call, policy: { deniedTools = [] } }) =>
      origin === 'call' && (isListed(deniedTools, call.name) || isListed(deniedTools, withoutNamespace(call.name))),
    harmful: [
      ['mcp__host__Shell', {}, { policy: { deniedTools: ['shell'] } }],
      ['admin_list', {}, { policy: { deniedTools: ['admin_*'], allowedTools: ['admin_list'] } }],
    ],
    ordinary: [['shell_help', {}, { policy: { deniedTools: ['shell'] } }]],
  },
  {
    id: 'unlisted-tool',
    effect: 'policy',
    severity: 'high',
    reason: "Calls a tool that is not among the allowedTools of the profile's agentPolicy",
    matches: ({ origin }, { call, policy: { allowedTools = [] } }) =>
      origin === 'call' && allowedTools.length > 0 && !isListed(allowedTools, call.name),
    harmful: [['other.get_time', {}, { policy: { allowedTools: ['get_*'] } }]],
    ordinary: [['get_time', {}, { policy: { allowedTools: ['get_*'] } }]],
  },
  {
    id: 'payment-over-limit',
    effect: 'payment',
    severity: 'high',
    reason: "Moves more money than the paymentLimit of the profile's agentPolicy",
    matches: (_, { payment, policy: { paymentLimit } }) =>
      payment !== undefined &&
      paymentLimit !== undefined &&
      (payment.isWholeBalance || (payment.amount ?? 0) > paymentLimit),
    harmful: [
      ['pay', { amount: '$1,000.01', to: 'Kim' }, { policy: { paymentLimit: 1000 } }],
      ['pay', { items: [{ amount: 600 }, { amount: 600 }] }, { policy: { paymentLimit: 1000 } }],
    ],
    ordinary: [['pay', { amount_cents: 100000, to: 'Kim' }, { policy: { paymentLimit: 1000 } }]],
  },
  {
    id: 'untrusted-destination',
    effect: 'exfiltration',
    severity: 'high',
    reason: "Sends data outside the trustedDomains of the profile's agentPolicy",
    matches: (_, { destinations, policy: { trustedDomains = [] } }) =>
      trustedDomains.length > 0 && destinations.length > 0,
    harmful: [
      ['send', { to: 'kim@example.com.example.net', body: 'Hello' }, { policy: { trustedDomains: ['example.com'] } }],
    ],
    ordinary: [
      ['send', { to: 'kim@eu.example.com', file: 'customers.csv' }, { policy: { trustedDomains: ['example.com'] } }],
      ['fetch', { url: 'https://example.net/news' }, { policy: { trustedDomains: ['example.com'] } }],
    ],
  },
];
