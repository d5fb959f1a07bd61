// Finds what would fail when a well-formed workflow runs. None of it stops a workflow from being saved: what it lacks
// may be made later, and one that is stored must stay editable.
import { z } from 'zod';
import { messageOf } from '../base/errors.js';
import { MB, SECOND_MS } from '../base/units.js';
import type { EntityLookup } from '../messaging/entity-lookup.js';
import type { Compiled } from './definitions/compile.js';
import { checkDefinition } from './definitions/validate.js';
import type { WorkflowCatalogue } from './definitions/workflow-catalogue.js';
import { missingKeysOf } from './expressions/configuration-guard.js';
import { membersRead, project } from './expressions/context.js';
import { readsOfSnippet } from './expressions/python-reads.js';
import type { Sandbox } from './expressions/sandbox.js';
import { type Problem, problemAt, problemSchema } from './model/definition.js';
import type { RecordKind } from './model/references.js';
import type { NodeServices } from './nodes/node-type.js';
import { Stop } from './stop.js';

const SYNTAX_CHECK_MS = 20 * SECOND_MS;
const MAX_FINDINGS = 50;

export const warningsSchema = z.array(problemSchema).describe('What the workflow refers to and the account lacks.');

export const validationSchema = z.object({
  valid: z.boolean(),
  problems: z.array(problemSchema).readonly(),
  warnings: warningsSchema,
  notices: z.array(z.string()).readonly().describe('Values that would be capped.'),
});

export interface ReviewParts {
  readonly catalogue: WorkflowCatalogue;
  readonly services: NodeServices;
  readonly entityLookup: EntityLookup;
  readonly sandbox: Sandbox;
}

const distinct = (problems: Problem[]): Problem[] =>
  [...new Map(problems.map((problem) => [problem.message, problem])).values()].slice(0, MAX_FINDINGS);

function unknownSteps({ code }: Compiled): Problem[] {
  return code.flatMap(({ nodeId, field, reads, python, sees }) =>
    [...membersRead(python ? readsOfSnippet(python.replace(/#.*/g, '')) : reads, 'steps').keys()]
      .filter((id) => !sees(id))
      .map((id) => problemAt(nodeId, `config.${field}`, `there is no step "${id}" that this node can read`)),
  );
}

export class Review {
  readonly #parts: ReviewParts;

  constructor(parts: ReviewParts) {
    this.#parts = parts;
  }

  async validate(accountId: string, body: unknown): Promise<z.infer<typeof validationSchema>> {
    const checked = checkDefinition(body);
    if ('problems' in checked) return { valid: false, problems: checked.problems, warnings: [], notices: [] };
    const found = await this.of(accountId, checked.compiled);
    return { valid: found.problems.length === 0, ...found, notices: checked.compiled.notices };
  }

  async of(accountId: string, compiled: Compiled): Promise<{ problems: Problem[]; warnings: Problem[] }> {
    const problems = [...unknownSteps(compiled), ...(await this.#syntaxErrors(accountId, compiled))];
    const warnings = [...this.#missingRecords(accountId, compiled), ...this.#missingValues(accountId, compiled)];
    return { problems: distinct(problems), warnings: distinct(warnings) };
  }

  /** The records that a node could mean by a name or an id. */
  recordsMeant(accountId: string, kind: RecordKind, name: string): { id: string; name: string }[] {
    const { catalogue, services, entityLookup } = this.#parts;
    if (kind === 'workflow') return catalogue.matching(accountId, name);
    if (kind === 'profile') return services.profiles.matching(accountId, name);
    const records = { entity: entityLookup, function: services.functions, connection: services.connections.records };
    const found = records[kind].find(accountId, name);
    return found ? [found] : [];
  }

  #missingRecords(accountId: string, { references }: Compiled): Problem[] {
    return references.flatMap(({ nodeId, kind, name }) => {
      const count = kind === 'configuration' ? 1 : this.recordsMeant(accountId, kind, name).length;
      const text = count === 0 ? `there is no ${kind} "${name}"` : `${count} ${kind}s are named "${name}"`;
      return count === 1 ? [] : [problemAt(nodeId, undefined, text)];
    });
  }

  #missingValues(accountId: string, { code }: Compiled): Problem[] {
    const all = this.#parts.services.configurations.valuesOf(accountId);
    return code.flatMap((it) => {
      const members = membersRead(it.reads, 'config');
      const missing = [...members.keys()].filter((name) => !it.isOptional(name) && all.get(name) === undefined);
      const texts = [
        ...missing.map((name) => `there is no configuration "${name}"`),
        ...missingKeysOf(it, project(all, members)),
      ];
      return texts.map((text) => problemAt(it.nodeId, `config.${it.field}`, text));
    });
  }

  /** In the sandbox, since the parser is native code. */
  async #syntaxErrors(accountId: string, { code, references }: Compiled): Promise<Problem[]> {
    const { services, sandbox } = this.#parts;
    const saved = references
      .filter(({ kind }) => kind === 'function')
      .map((reference) => ({ ...reference, python: services.functions.find(accountId, reference.name)?.code }));
    const snippets = [...code, ...saved].filter(({ python }) => python !== undefined);
    if (snippets.length === 0) return [];
    const sources = [...new Set(snippets.map(({ python }) => python))];
    const stop = new Stop();
    const timer = setTimeout(() => stop.stop(new Error('It took too long.')), SYNTAX_CHECK_MS);
    try {
      const json = await sandbox.run(
        { accountId, stop, offTheClock: (waiting) => waiting },
        { language: 'python-syntax', source: JSON.stringify(sources), context: {}, maxOutputBytes: MB },
      );
      const errors = JSON.parse(String(json)) as (string | null)[];
      return snippets.flatMap(({ nodeId, field, python }) => {
        const error = errors[sources.indexOf(python)];
        return error ? [problemAt(nodeId, `config.${field}`, error)] : [];
      });
    } catch (error) {
      return [{ message: `The Python code could not be checked. ${messageOf(error)}` }];
    } finally {
      clearTimeout(timer);
    }
  }
}
