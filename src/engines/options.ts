import type { OptionSpec, OptionValue, OptionValues } from '../plugin/index.js';

export type AnyOptionSpecs = Readonly<Record<string, OptionSpec>>;

function typeOf(value: unknown): string {
  if (Array.isArray(value)) return 'list';
  if (value === null) return 'null';
  return typeof value === 'object' ? 'map' : typeof value;
}

function problemWith(value: unknown, spec: OptionSpec): string | undefined {
  const type = typeOf(spec.default);
  if (typeOf(value) !== type) return `must be a ${type}`;
  if (typeof value === 'boolean') return undefined;
  if (typeof value === 'number') {
    if (value < (spec.min ?? -Infinity)) return `must be at least ${spec.min}`;
    return value > (spec.max ?? Infinity) ? `must be at most ${spec.max}` : undefined;
  }
  const strings: unknown[] = typeof value === 'string' ? [value] : Object.values(value as object);
  if (strings.some((entry) => typeof entry !== 'string')) return 'must hold only strings';
  const { choices } = spec;
  if (choices && strings.some((entry) => !choices.includes(entry as string))) {
    return `takes only ${choices.join(', ')}`;
  }
  return undefined;
}

/** What is wrong with setting the option `name` to `value`, if anything. */
export function optionProblem(
  specs: AnyOptionSpecs,
  name: string,
  value: unknown,
  setBy: 'operator' | 'profile',
): string | undefined {
  const spec = Object.hasOwn(specs, name) ? specs[name] : undefined;
  if (!spec) return `there is no option "${name}" (options: ${Object.keys(specs).join(', ') || 'none'})`;
  if (setBy === 'profile' && !spec.perProfile) return `only the operator can set the option "${name}"`;
  return problemWith(value, spec);
}

/** The defaults, overlaid with the operator's values. Throws on one that does not fit. */
export function operatorOptions(specs: AnyOptionSpecs, given: OptionValues = {}): OptionValues {
  for (const [name, value] of Object.entries(given)) {
    const problem = optionProblem(specs, name, value, 'operator');
    if (problem) throw new Error(`options.${name}: ${problem}`);
  }
  const defaults = Object.entries(specs).map(([name, spec]): [string, OptionValue] => [name, spec.default]);
  return { ...Object.fromEntries(defaults), ...given };
}

/** Overlays a profile's values. They were checked when saved; one that the engine has since dropped is ignored. */
export function profileOptions(specs: AnyOptionSpecs, base: OptionValues, given?: OptionValues): OptionValues {
  if (!given) return base;
  const fitting = Object.entries(given).filter(([name, value]) => !optionProblem(specs, name, value, 'profile'));
  return { ...base, ...Object.fromEntries(fitting) };
}
