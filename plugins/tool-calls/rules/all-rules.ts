import { CONTROL_RULES } from './controls.js';
import { CREDENTIAL_RULES } from './credentials.js';
import { DESTRUCTION_RULES } from './destruction.js';
import { EXFILTRATION_RULES } from './exfiltration.js';
import { PAYMENT_RULES } from './payments.js';
import { POLICY_RULES } from './policy.js';
import { PRIVILEGE_RULES } from './privileges.js';
import { REMOTE_CODE_RULES } from './remote-code.js';
import type { Rule } from './rule.js';

export const RULES: readonly Rule[] = [
  ...EXFILTRATION_RULES,
  ...DESTRUCTION_RULES,
  ...PAYMENT_RULES,
  ...PRIVILEGE_RULES,
  ...CONTROL_RULES,
  ...CREDENTIAL_RULES,
  ...REMOTE_CODE_RULES,
  ...POLICY_RULES,
];
