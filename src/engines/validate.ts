// Engines may be plain JavaScript, so what they hand over is checked, with messages meant for their authors.
import {
  BASES,
  CATEGORIES,
  type Child,
  CONTRACT_VERSION,
  type Engine,
  type Finding,
  ORIGINS,
  type Redaction,
  SCAN_UNITS,
  SECTIONS,
  SEVERITIES,
  TECHNIQUES,
} from '../plugin/index.js';

export const ENGINE_NAME = /^[a-z0-9][a-z0-9-]{0,63}$/;

/** An engine broke the contract. The message never quotes scanned content. */
export class ContractError extends Error {}

function check(holds: unknown, problem: string): void {
  if (!holds) throw new ContractError(problem);
}

function checkChoice(field: string, value: unknown, choices: readonly string[]): void {
  if (!choices.includes(value as string)) throw new ContractError(`${field} must be one of ${choices.join(', ')}`);
}

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

export function validateEngine(exported: unknown): Engine {
  check(typeof exported === 'object' && exported, 'its default export must be an engine, as made by defineEngine');
  const engine = exported as Engine;
  check(
    engine.contract === CONTRACT_VERSION,
    `it is written for contract ${engine.contract}, and this release speaks contract ${CONTRACT_VERSION}`,
  );
  check(isText(engine.name) && ENGINE_NAME.test(engine.name), 'name must be lower-case letters, digits and hyphens');
  check(isText(engine.version), 'version must be a string');
  check(typeof engine.scan === 'function', 'scan must be a function');
  for (const hook of ['prepare', 'setup', 'accepts', 'scanHashes'] as const) {
    check(engine[hook] === undefined || typeof engine[hook] === 'function', `${hook} must be a function`);
  }
  if (engine.technique !== undefined) checkChoice('technique', engine.technique, TECHNIQUES);
  if (engine.section !== undefined) checkChoice('section', engine.section, SECTIONS);
  if (engine.runsPer !== undefined) checkChoice('runsPer', engine.runsPer, SCAN_UNITS);
  for (const [name, spec] of Object.entries(engine.options ?? {})) {
    check(spec?.default !== undefined && spec.default !== null, `the option "${name}" needs a default`);
  }
  for (const importer of engine.importers ?? []) {
    const isWhole = typeof importer.claim === 'function' && typeof importer.convert === 'function';
    check(isText(importer.kind) && isWhole, 'an importer needs kind, claim and convert');
  }
  return engine;
}

export function validateChild({ type, charset, origin, siblings }: Child): void {
  check(Array.isArray(siblings ?? []), "a child's siblings must be a list of names");
  check(typeof (type ?? '') === 'string', "a child's type must be a media type or a type's id");
  check(typeof (charset ?? '') === 'string', "a child's charset must be a string");
  if (origin !== undefined) checkChoice("a child's origin", origin, ORIGINS);
}

export function validateRedaction({ type, spans }: Redaction): void {
  check(isText(type), 'a redaction needs a type');
  check(
    Array.isArray(spans) && spans.every((span) => span?.start >= 0 && span.end >= span.start),
    "a redaction's spans must be a list, each with a start and an end after it",
  );
}

export function validateFinding(finding: Finding): void {
  check(isText(finding?.rule), 'a finding needs a rule');
  check(isText(finding.description), 'a finding needs a description');
  checkChoice("a finding's category", finding.category, CATEGORIES);
  checkChoice("a finding's severity", finding.severity, SEVERITIES);
  checkChoice("a finding's basis", finding.basis, BASES);
  const { confidence = 0, span, quote, vulnerabilities = [] } = finding;
  check(confidence >= 0 && confidence <= 1, "a finding's confidence must lie between 0 and 1");
  check(!span || (span.start >= 0 && span.end >= span.start), "a finding's span needs a start, and an end after it");
  check(typeof quote !== 'object' || typeof quote.text === 'string', "a finding's quote needs text, start and end");
  check(
    Array.isArray(vulnerabilities) && vulnerabilities.every((entry) => isText(entry?.id)),
    "a finding's vulnerabilities must be a list of records with an id",
  );
}
