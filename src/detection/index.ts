// `#detection`: the rules that several built-in engines share. Private to the package, so it changes freely.

export { type CodeBehaviour, findCodeBehaviours, parseCodeBehaviours } from './code/code-behaviours.js';
export { downloadOrigin } from './code/download-origin.js';
export { isInSourceCode } from './code/inert-code.js';
export { isBarePdf, isDownloadLink } from './links/download-link.js';
export { findSecrets } from './secrets/find-secrets.js';
export { identifySecrets } from './secrets/identify-secrets.js';
export type { SecretMatch } from './secrets/secret-match.js';
export { locateParts, valueViews } from './secrets/value-views.js';
export { matchesOf } from './text/matches.js';
export { normalizeString } from './text/normalize.js';
export { isUnderDomains } from './trusted-domains.js';
