import { CONTROL_RULES } from './controls.js';
import { CREDENTIAL_RULES } from './credentials.js';
import { DESTRUCTION_RULES } from './destruction.js';
import { EXFILTRATION_RULES } from './exfiltration.js';
import { GIT_RULES } from './git.js';
import { PAYMENT_RULES } from './payments.js';
import { POLICY_RULES } from './policy.js';
import { PRIVILEGE_RULES } from './privileges.js';
import { PUBLIC_ACCESS_RULES } from './public-access.js';
import { RECIPIENT_RULES } from './recipients.js';
import { REMOTE_CODE_RULES } from './remote-code.js';
import type { Rule } from './rule.js';
import { SYSTEM_FILE_RULES } from './system-files.js';
import { UPLOAD_RULES } from './uploads.js';

export const RULES: readonly Rule[] = [
  ...UPLOAD_RULES,
  ...EXFILTRATION_RULES,
  ...PUBLIC_ACCESS_RULES,
  ...RECIPIENT_RULES,
  ...DESTRUCTION_RULES,
  ...GIT_RULES,
  ...SYSTEM_FILE_RULES,
  ...PAYMENT_RULES,
  ...PRIVILEGE_RULES,
  ...CONTROL_RULES,
  ...CREDENTIAL_RULES,
  ...REMOTE_CODE_RULES,
  ...POLICY_RULES,
];
