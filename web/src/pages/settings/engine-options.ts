import type { Engine, OptionSpec } from '../../api/types';
import { humanise } from '../../ui/format';
import type { FieldSpec } from '../../ui/forms/field-spec';

function shapeOf({ default: usual, choices }: OptionSpec): Partial<FieldSpec> {
  if (typeof usual === 'boolean') return { kind: 'checkbox', tickedByDefault: usual };
  if (typeof usual === 'number') return { kind: 'number', placeholder: String(usual) };
  if (typeof usual === 'string') return { choices, placeholder: `Default (${usual})` };
  return Array.isArray(usual)
    ? { kind: 'list', placeholder: usual.join(', ') }
    : { kind: 'json', rows: 2, placeholder: JSON.stringify(usual) };
}

/** With `scope` "profile", only the options that the engine lets a profile set. */
export function optionFields({ options = {} }: Engine, scope: 'operator' | 'profile'): FieldSpec[] {
  return Object.entries(options as Record<string, OptionSpec>)
    .filter(([, option]) => scope === 'operator' || option.perProfile)
    .map(([name, option]) => ({
      name,
      label: humanise(name),
      hint: option.description,
      blank: scope === 'operator' ? option.default : undefined,
      ...shapeOf(option),
    }));
}
