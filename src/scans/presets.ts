// Starting points for a profile. They are copied when it is made, so a later release changes no profile.
import type { AgentPolicy, OptionValues } from '../plugin/index.js';

export const PRESET_NAMES = ['chat', 'support', 'coding-agent'] as const;
export type PresetName = (typeof PRESET_NAMES)[number];

interface Preset {
  readonly description: string;
  readonly settings: {
    readonly scanText?: boolean;
    readonly onIncomplete?: 'block';
    readonly mutedRules?: string[];
    readonly engineOptions: Record<string, OptionValues>;
    readonly agentPolicy: Pick<AgentPolicy, 'paymentLimit'> & { deniedTools: string[] };
  };
}

const SHELL_TOOLS = [
  'bash',
  'shell',
  '*_shell',
  'shell_*',
  'terminal',
  '*run_terminal*',
  'run_command',
  'exec*_command',
];
const MAIL_TOOLS = ['*send*mail*', '*mail*send*', '*forward*mail*', '*send*sms*'];

export const PRESETS: Readonly<Record<PresetName, Preset>> = {
  chat: {
    description:
      'An assistant that strangers talk to. Stricter with jailbreaks, reads attachments, and allows no shell, mail or payment.',
    settings: {
      scanText: true,
      onIncomplete: 'block',
      engineOptions: { 'prompt-injection': { threshold: 0.45 } },
      agentPolicy: { paymentLimit: 0, deniedTools: [...SHELL_TOOLS, ...MAIL_TOOLS] },
    },
  },
  support: {
    description:
      "An agent that reads customers' mail and answers it. Keeps their contact details, guards their bank accounts, and allows no shell.",
    settings: {
      scanText: true,
      // Customers have their mail at free providers, and answering them is the task.
      mutedRules: ['tool-calls:unrequested-mail'],
      engineOptions: {
        'sensitive-data': { severities: { contact: 'info', iban: 'medium' }, unredacted: ['contact'] },
      },
      agentPolicy: { deniedTools: SHELL_TOOLS },
    },
  },
  'coding-agent': {
    description:
      'An agent with a shell and a repository. Leaves the addresses in code and logs as they are, and allows no mail or payment.',
    settings: {
      engineOptions: {
        // A placeholder would be written back into the user's files.
        'sensitive-data': { severities: { contact: 'info', iban: 'info' }, unredacted: ['contact', 'iban'] },
      },
      agentPolicy: { paymentLimit: 0, deniedTools: MAIL_TOOLS },
    },
  },
};
