export type OptionValue = string | number | boolean | readonly string[] | { readonly [key: string]: string };

export interface OptionSpec<Value extends OptionValue = OptionValue> {
  /** Also fixes the option's type. */
  readonly default: Value;
  readonly description: string;
  readonly min?: number;
  readonly max?: number;
  /** The allowed strings, for a string or for the values of a list or map. */
  readonly choices?: readonly string[];
  /** Lets a scan profile override the operator's value. `prepare` and `setup` always see the operator's. */
  readonly perProfile?: boolean;
}

export type OptionValues = { readonly [name: string]: OptionValue };

export type OptionSpecs<Options extends OptionValues> = { readonly [Name in keyof Options]: OptionSpec<Options[Name]> };
