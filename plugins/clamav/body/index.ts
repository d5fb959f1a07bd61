// Body signatures, .ndb and .ldb: patterns in the bytes of a file. README.md says how they are matched.
export { type BodyMatch, BodyMatcher } from './matching/matcher.js';
export { type SharedBody, shareBody } from './tables/share.js';
export { BodyWriter } from './tables/writer.js';
