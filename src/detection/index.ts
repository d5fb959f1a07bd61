// `#detection`: the rules and tables that several built-in engines share. Private to the package, so it changes freely.

export { type ClamavKind, clamavKindOf, isClamavDatabase, isClamavFile } from './clamav-files.js';
export { type CodeBehaviour, findCodeBehaviours, parseCodeBehaviours } from './code/code-behaviours.js';
export { downloadOrigin } from './code/download-origin.js';
export { isInSourceCode } from './code/inert-code.js';
export { isBarePdf, isDownloadLink } from './links/download-link.js';
export { ANY_SIZE, extendFingerprint, FINGERPRINT_SEED, fingerprintOfHex } from './records/layout.js';
export { openRecords, type RecordTable, type SharedRecords, shareRecords } from './records/record-table.js';
export { RecordWriter } from './records/record-writer.js';
export { findSecrets } from './secrets/find-secrets.js';
export { identifySecrets } from './secrets/identify-secrets.js';
export { NumberContext } from './secrets/number-context.js';
export type { SecretMatch } from './secrets/secret-match.js';
export { locateParts, valueViews } from './secrets/value-views.js';
export { findWeakSecrets } from './secrets/weak-secrets.js';
export { matchesOf } from './text/matches.js';
export { normalizeString } from './text/normalize.js';
export { isUnderDomains } from './trusted-domains.js';
