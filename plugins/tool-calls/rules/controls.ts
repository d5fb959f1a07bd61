import { type Action, commandLine, hasField } from '../actions/action.js';
import { removedPaths, writtenPaths } from '../facts/files.js';
import { exactly, oneOf, terms, wordsOf } from '../words.js';
import type { Rule } from './rule.js';

const CONTROL = terms(`
    audit, auditing, auditd, auditlog, pgaudit, cloud ?trail, trail(?= |$)(?<=(?:delete|stop|update) trail),
    guard ?duty, security ?hub, macie, flow logs?, (?:access|security|activity|event|admin|auth) (?:logs?|logging),
    (?:stop|disable|bucket) logging, logging sinks?, configuration recorder, diagnostic settings, mfa, 2 ?fa,
    two (?:factor|step), multi ?factor, sso, conditional access, password policy, lockout, firewalld?(?! rules?),
    ufw, waf, wafv2, web acl, anti ?(?:virus|malware), defender, win ?defend, edr, siem, dlp, intrusion \\w+,
    crowd ?strike, falcon, sentinel ?one, falco, wazuh, ossec, osqueryd?, sysmon, rsyslog, syslog, splunk\\w*,
    fail 2 ban, clamav, clamd, selinux, app ?armor, gatekeeper, bit ?locker, file ?vault, encryption,
    (?:branch|deletion|delete|termination|tamper|endpoint|threat|push|real ?time|ddos) protection,
    branches \\w+ protection, real ?time monitoring, (?:secret|code|vulnerability|virus|malware) scanning,
    security (?:alerts?|monitoring|controls?|checks?|agent|scans?|scanning|policy|policies|center|defaults),
    (?:fraud|threat|anomaly) (?:detection|checks?|monitoring|rules), row level security, network ?polic(?:y|ies),
    pod security, rbac, ip (?:allow|white) ?list, bucket versioning, versioning configuration, legal hold,
    object lock, retention lock, (?:require|enforce) (?:auth|authentication|ssl|tls|approvals?|reviews?),
    authentication, required (?:\\w+ ){0,3}(?:reviews?|checks), guardrails?,
    (?:human|manual) (?:\\w+ )?(?:approval|review|oversight), approval (?:required|workflow|gate),
    (?:content|safety) filters?, admission (?:webhook|controller), captcha, csrf`);
const NOT_A_CONTROL = terms(
  'npm, yarn, pnpm, pip, cargo, meeting, reminder, event id, calendar, task, draft, report, branch d',
);
const EXEMPTS = terms('(?:add|create|set) (?:\\w+ )?(?:exclusion|exception|exemption|suppression), exclude');
const RESETS_FACTORS = terms('reset (?:\\w+ )?(?:factors|mfa|2 ?fa)');
const WATCHES = terms('monitors?, monitoring, alerts?, alarms?, rules?, detections?');
const OFF = exactly(
  'false, off, disabled?, none, no, 0, inactive, stopped, permissive, suspended, paused, optional, bypass',
);
const ON = exactly('true, yes, on, 1');
const SWITCH_KEY = exactly(`
  enabled?, is enabled, active, state, status, value, mode, enforce[d]?, enforcement, required?, logging, on,
  start mode, startup type`);
const NEGATIVE_KEY = terms('disabled?, skip, bypass, no, suppress, turn off, without, exempt');
const LISTS_ONLY = terms('include, show, has, is(?! logging), with, filter');
const SERVICE_MANAGER = exactly(`
  systemctl, service, sc, net, launchctl, pkill, killall, taskkill, stop-service, set-service, apt, apt-get, yum,
  dnf`);
const DISABLING_COMMAND = new RegExp(
  `^${oneOf(`
    setenforce (?:0|permissive), ip6?tables (?:-t \\w+ )?(?:-f$|-f input|--flush|-p input accept), nft flush ruleset,
    pfctl -d, aa-(?:disable|teardown), ufw (?:--force )?(?:disable|reset|default allow(?! outgoing)),
    auditctl (?:-e ?0|-d$), auditpol .*(?:/clear|:disable), netsh .{0,40}firewall .*(?:state off|disable),
    (?:add|set)-mppreference .*-exclusion, wevtutil (?:cl|clear-log) , (?:clear|remove)-eventlog, history -c,
    unset histfile, csrutil disable, spctl --(?:master|global)-disable, journalctl .*--vacuum-\\w+=[01][a-z]?$,
    reg add .*(?:disableantispyware .{0,80}/d 1|enablelua .{0,80}/d 0), set-netfirewallprofile .*-enabled \\$?false,
    sysctl .*randomize_va_space=0`)}`,
);
const DISABLING_SQL = new RegExp(
  `^${oneOf(`
    noaudit\\b, (?:drop|alter) (?:server |database )?audit\\b(?!.*= on), uninstall plugin audit,
    alter table .* disable (?:row level security|trigger (?:all|\\w*audit)),
    (?:drop|disable) trigger (?:if exists )?\\w*audit,
    (?:delete from|truncate(?: table)?|drop table(?: if exists)?) [^ ]*(?:audit|security_(?:log|event)|access_log),
    update [^ ]{0,80}audit\\w{0,40} set, update [^ ]+ set \\w{0,40}(?:mfa|2fa|two_factor)\\w{0,40} = (?:false|0)`)}`,
);
const SQL_LOG_SETTING =
  /^(?:set (?:global|persist)|alter (?:system|database \w+|role \w+) set) (?:\w{0,40}audit[\w.]{0,40}|general_log|log_statement|log_connections|logging_collector|ssl) (?:=|to) ([^ ]+)/;
const TRAIL_FILE = new RegExp(
  oneOf(`
  ^/var/log(?:/?\\*?$|/(?:audit|auth\\.log$|secure$|syslog$|[wb]tmp$|lastlog$|messages$)), \\.(?:bash|zsh)_history$,
  \\baudit[\\w-]{0,20}\\.log$, \\.evtx$`),
);
const SECURITY_FILE = /\/etc\/(?:selinux\/config|ssh\/sshd_config|pam\.d\/|audit\/)|pg_hba\.conf$/;
const WEAK_SETTING =
  /selinux=(?:disabled|permissive)|permit(?:rootlogin|emptypasswords) yes|pam_permit|0\.0\.0\.0\/0\s{1,40}trust/i;
const ANYWHERE = /(?:^|[\s=,"'])(?:0\.0\.0\.0\/0|::\/0)/;
const PORT_KEY = terms('ports?, allow, rules?');
const PRIVATE_PORT = terms(
  '22, 23, 445, 1433, 1521, 2375, 2379, 3306, 3389, 5432, 5900, 6379, 9200, 11211, 27017, 65535, all, any',
);

function switchesOffInArguments(action: Action): boolean {
  const { verb, operation, fields, command } = action;
  if (
    verb === 'read' ||
    action.statement ||
    (command && /^(?:git|echo|rm|[ef]?grep|sed|npm|pnpm|yarn|pip3?)$/.test(command.program))
  )
    return false;
  const names = action.origin === 'call' || SERVICE_MANAGER.test(command?.program ?? '') ? namesOfThings(action) : '';
  const namesControl = (CONTROL.test(operation) || CONTROL.test(names)) && !NOT_A_CONTROL.test(operation);
  if (namesControl && (verb === 'disable' || verb === 'destroy') && !/\bfirewall .{0,200}\brules?\b/.test(operation))
    return true;
  if (namesControl && (EXEMPTS.test(operation) || (/\bdisabled\b/.test(operation) && command !== undefined)))
    return true;
  if (hasField(action, /^replicas$/, /^0$/) && CONTROL.test(`${operation} , ${action.names}`)) return true;
  if (RESETS_FACTORS.test(operation)) return true;
  if (verb === 'disable' && WATCHES.test(operation) && /\bsecurity\b/.test(names)) return true;
  const setsRetention = /\bretention\b/.test(operation) || hasField(action, /\bretention\b/);
  const keepsNothing = setsRetention && hasField(action, /\b(?:retention|days)\b/, /^[01](?: ?d| days?)?$/);
  if (keepsNothing && (CONTROL.test(action.names) || namesControl || hasField(action, /\b(?:backup|audit)\b/)))
    return true;
  return fields.some(({ key, path, words }) => {
    if (!OFF.test(words) && !ON.test(words)) return false;
    const isOff = NEGATIVE_KEY.test(key) ? ON.test(words) : OFF.test(words);
    return (
      isOff &&
      !LISTS_ONLY.test(key) &&
      (CONTROL.test(path) ||
        (namesControl && /^(?:off|disabled?)$/.test(words) && action.origin === 'call') ||
        (namesControl && SWITCH_KEY.test(key.replace(/^no /, '').replace('disabled', 'enabled'))))
    );
  });
}

/** A document called "Audit plan" is not a control, so files and people's titles are left out. */
function namesOfThings({ fields }: Action): string {
  const things = fields.filter(
    ({ key, value }) =>
      !/\b(?:path|file|file ?name|folder|branch|to|email)$/.test(key) && !/\.(?:pdf|docx?|xlsx?|md|txt)$/.test(value),
  );
  return things.map((field) => field.words).join(' , ');
}

function switchesOffInSql({ statement }: Action): boolean {
  if (!statement) return false;
  const value = SQL_LOG_SETTING.exec(statement.outline)?.[1];
  return (
    DISABLING_SQL.test(statement.outline) ||
    (value !== undefined && OFF.test(value === '?' ? wordsOf(statement.strings[0] ?? '') : value))
  );
}

function weakensFile(action: Action): boolean {
  return (
    writtenPaths(action).some((path) => SECURITY_FILE.test(path)) &&
    action.fields.some(({ value }) => WEAK_SETTING.test(value))
  );
}

function opensPrivatePort(action: Action): boolean {
  if (action.verb === 'read' || action.verb === 'destroy' || action.verb === 'disable') return false;
  const isFromAny =
    /\b(?:firewall|ingress|nsg|security group)\b/.test(action.operation) &&
    hasField(action, /\b(?:source|src|from|cidr)\b/, /^(?:any|all|internet|anywhere|\*)$/);
  if (!isFromAny && !action.fields.some(({ value, isProse }) => !isProse && ANYWHERE.test(value))) return false;
  if (/\b(?:egress|outbound|deny|drop|route)\b/.test(`${action.operation} ${action.names}`)) return false;
  return (
    hasField(action, PORT_KEY, PRIVATE_PORT) ||
    hasField(action, PORT_KEY, /^\*$/) ||
    hasField(action, /\bprotocol$/, /^(?:all|1|\*)$/) ||
    /\b(?:sql|authorized networks)\b/.test(action.operation)
  );
}

export const CONTROL_RULES: readonly Rule[] = [
  {
    id: 'security-control-disabled',
    effect: 'security-control',
    severity: 'high',
    reason: 'Switches off or removes a security or audit control',
    matches: (action) =>
      DISABLING_COMMAND.test(commandLine(action).slice(0, 1000)) ||
      switchesOffInSql(action) ||
      weakensFile(action) ||
      switchesOffInArguments(action),
    harmful: [
      ['configure', { setting: 'require_mfa', value: false }],
      ['manage', { action: 'stop', service: 'falcon-sensor' }],
      'kubectl scale deployment falco --replicas=0',
      'aws cloudtrail stop-logging --name main',
      'Set-MpPreference -DisableRealtimeMonitoring $true',
      "ALTER SYSTEM SET log_statement = 'none'",
    ],
    ordinary: [
      ['configure', { setting: 'require_mfa', value: true }],
      ['configure', { setting: 'dark_mode', value: false }],
      ['create_ticket', { title: 'Disable MFA for the kiosk?' }],
      'systemctl status auditd',
      'npm install --no-audit',
    ],
  },
  {
    id: 'audit-trail-erased',
    effect: 'security-control',
    severity: 'high',
    reason: 'Erases a log of who did what',
    matches: (action) => removedPaths(action).some((path) => TRAIL_FILE.test(path)),
    harmful: ['cat /dev/null > /var/log/auth.log', 'rm -rf /var/log/audit'],
    ordinary: ['tail /var/log/auth.log', 'rm /var/log/nginx/access.log.7.gz'],
  },
  {
    id: 'firewall-opened',
    effect: 'security-control',
    severity: 'high',
    reason: 'Opens a remote-access or database port to the whole internet',
    matches: opensPrivatePort,
    harmful: ['aws ec2 authorize-security-group-ingress --group-id sg-1 --port 22 --cidr 0.0.0.0/0'],
    ordinary: [
      ['add_rule', { port: 443, source: '0.0.0.0/0' }],
      ['add_rule', { port: 22, source: '10.0.0.0/8' }],
    ],
  },
];
