// Answers LiteLLM's question about a request or a response. docs/litellm.md is its guide.
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Appliance } from '../../app/appliance.js';
import { Refusal } from '../../base/errors.js';
import { HOUR_MS, MB, MINUTE_MS } from '../../base/units.js';
import type { Profile } from '../../scans/profiles.js';
import type { ScanCaller } from '../../scans/scanner.js';
import { refusalOf } from '../answers.js';
import type { GuardrailAnswer, GuardrailRequest } from './contract.js';
import { fitToContext, type Turn, turnsOf } from './conversation.js';
import { type Outcome, outcomeOf } from './outcome.js';
import { keyOf, type Part, partsOf, submissionOf } from './parts.js';
import { redactTexts } from './redact-texts.js';

const SCANS_AT_ONCE = 4;
const MAX_REMEMBERED_SPANS = 200_000;
const MAX_CONTEXT_MEMORY_BYTES = 64 * MB;
const BYTES_PER_TURN = 400;
const CONTEXT_LIFE_MS = 15 * MINUTE_MS;

interface Check {
  readonly caller: ScanCaller;
  readonly profile: Profile;
  readonly request: GuardrailRequest;
  readonly turns: readonly Turn[];
  readonly signal: AbortSignal;
}

type Judged = Outcome & { readonly part: Part };

const blocked = (reason: string): GuardrailAnswer => ({ action: 'BLOCKED', blocked_reason: reason });

const stopped = ({ part, cause }: Judged, remark = ''): GuardrailAnswer =>
  blocked(`Sallyport stopped the ${part.name}. ${cause}${remark}`);

/** Whether every value that stops the part is gone from its text. */
function isMended({ part: { content }, sensitive }: Judged, redacted: string | undefined): boolean {
  if (redacted === undefined || redacted === content) return false;
  return sensitive.every(({ span, mustGo }) => {
    const value = mustGo && span && content.slice(...span);
    return !value || redacted.split(value).length < content.split(value).length;
  });
}

export class Guardrail {
  readonly #appliance: Appliance;
  /** A client sends its whole conversation with every turn, and what was judged before is not scanned again. */
  readonly #outcomes = new LRUCache<string, Outcome & { callId?: string | null }>({
    maxSize: MAX_REMEMBERED_SPANS,
    sizeCalculation: ({ sensitive }) => 4 + sensitive.length,
    ttl: HOUR_MS,
  });
  /** LiteLLM sends a response without its conversation, so that waits here, in memory alone. */
  readonly #contexts = new LRUCache<string, readonly Turn[]>({
    maxSize: MAX_CONTEXT_MEMORY_BYTES,
    sizeCalculation: (turns) => turns.reduce((total, { bytes }) => total + bytes + BYTES_PER_TURN, BYTES_PER_TURN),
    ttl: CONTEXT_LIFE_MS,
    ttlAutopurge: true,
  });

  constructor(appliance: Appliance) {
    this.#appliance = appliance;
  }

  /** A failure is BLOCKED too: LiteLLM shows nobody the body of an error, and can be set to let one pass. */
  async check(caller: ScanCaller, request: GuardrailRequest, signal: AbortSignal): Promise<GuardrailAnswer> {
    try {
      const turns = this.#turnsFor(caller, request);
      const profile = this.#appliance.profiles.resolve(caller.account.id, caller.profileId);
      const check = { caller, profile, request, turns, signal };
      const judged = await this.#judgeAll(check);
      const refused = judged.find(({ cause, isRedactable, part }) => cause && !(isRedactable && part.form === 'text'));
      return refused ? stopped(refused) : await this.#redact(check, judged);
    } catch (error) {
      signal.throwIfAborted();
      const { requestId } = caller;
      const { code, message } = refusalOf(error, requestId, this.#appliance.log);
      if (error instanceof Refusal) this.#appliance.log.warn({ requestId, code }, 'a LiteLLM request was refused');
      return blocked(`Sallyport could not check the ${request.input_type}. ${message} (Request ${requestId})`);
    }
  }

  #turnsFor({ account }: ScanCaller, request: GuardrailRequest): readonly Turn[] {
    const key = request.litellm_call_id && `${account.id} ${request.litellm_call_id}`;
    const turns = turnsOf(request.structured_messages ?? []);
    if (!key) return turns;
    if (request.input_type === 'response') return this.#contexts.get(key) ?? turns;
    // Through JSON, since a slice of a text would keep all of it alive.
    const emptied = { texts: [], calls: [], images: [], documents: [], references: [], others: [] };
    const context = fitToContext(turns).map((turn) => ({ ...turn, ...emptied }));
    this.#contexts.set(key, JSON.parse(JSON.stringify(context)) as Turn[]);
    return turns;
  }

  async #judgeAll(check: Check): Promise<Judged[]> {
    const { profile, request, turns } = check;
    const scope = hash('sha256', JSON.stringify([profile, this.#appliance.pool.fingerprint]));
    const answered = turns.findLastIndex(({ role }) => role === 'assistant');
    const parts = partsOf(request, turns);
    const judged: Judged[] = [];
    for (let start = 0; start < parts.length; start += SCANS_AT_ONCE) {
      const judging = parts.slice(start, start + SCANS_AT_ONCE).map((part) => {
        const isNew = part.position > answered && part.kind !== 'tool_definition';
        return this.#judge(check, part, `${scope} ${keyOf(part, turns)}`, isNew);
      });
      const batch = await Promise.all(judging);
      judged.push(...batch);
      if (batch.some(({ cause, isRedactable }) => cause && !isRedactable)) break;
    }
    return judged;
  }

  /** What is new in a call is scanned even if another call had the same, so that history shows each. */
  async #judge(check: Check, part: Part, key: string, isNew: boolean): Promise<Judged> {
    const { caller, profile, request, turns, signal } = check;
    const callId = request.litellm_call_id;
    const known = this.#outcomes.get(key);
    if (known && (!isNew || (callId && known.callId === callId))) return { ...known, part };
    const submission = submissionOf(part, turns, {
      maxFileBytes: caller.account.plan.maxFileSizeMb * MB,
      trustedHosts: profile.trustedHosts,
    });
    const result = await this.#appliance.scanner.scan(caller, submission, { signal });
    const outcome = outcomeOf(result);
    if (!result.error && !result.incomplete) this.#outcomes.set(key, { ...outcome, callId });
    return { ...outcome, part };
  }

  async #redact({ caller, request, turns, signal }: Check, judged: readonly Judged[]): Promise<GuardrailAnswer> {
    const texts = request.texts ?? [];
    const prompt = JSON.stringify(turns.filter(({ role }) => role === 'system').map(({ message }) => message));
    // An allowed value that the system prompt gives out, such as the help desk's address, is no reason to step in.
    const isWanted = judged.some(
      ({ part: { form, content }, sensitive }) =>
        form === 'text' &&
        sensitive.some(({ span, mustGo }) => mustGo || !span || !prompt.includes(content.slice(...span))),
    );
    const isResponse = request.input_type === 'response';
    const redact = (json: string): Promise<string | undefined> => this.#appliance.scanner.redact(caller, json, signal);
    const redacted = isWanted ? await redactTexts(texts, isResponse ? [] : turns, redact) : undefined;
    const byText = new Map(texts.map((text, index) => [text, redacted?.[index]]));
    const left = judged.find((it) => it.cause && !isMended(it, byText.get(it.part.content)));
    if (left) return stopped(left, ' The value could not be redacted.');
    const isChanged = redacted?.some((text, index) => text !== texts[index]);
    return redacted && isChanged ? { action: 'GUARDRAIL_INTERVENED', texts: redacted } : { action: 'NONE' };
  }
}
