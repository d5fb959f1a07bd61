/** A program that a script would run, with quotes undone and known variables filled in. */
export interface ShellCommand {
  /** In lower case, without its folder or `.exe`. Empty when there are only assignments or redirections. */
  readonly program: string;
  readonly args: readonly string[];
  /** Files that its output is redirected to. */
  readonly writes: readonly string[];
  /** Files that its input is redirected from. */
  readonly reads: readonly string[];
  /** Its standard input, where the script spells that out. */
  readonly input: string | undefined;
  /** Earlier commands whose output reaches it directly, through a pipe, a substitution or a variable. */
  readonly sources: readonly ShellCommand[];
  /** The variables in its words that the script does not set. They stand there as `$NAME`. */
  readonly environment: readonly string[];
  /** Its assignments, and the words of the commands that run it, such as `ssh db1` or `kubectl exec -n shop`. */
  readonly setting: string;
  /** The target of the last `cd`. */
  readonly directory: string | undefined;
  /** What it hands to a database or to the interpreter of another language. */
  readonly embedded: { readonly language: 'sql' | 'script'; readonly text: string } | undefined;
}

export interface ShellScript {
  /** In the order in which they would start. A command such as `sudo` is followed by the one that it runs. */
  readonly commands: readonly ShellCommand[];
  /** The script is past the limit of nesting, words or expanded size, so `commands` is not all of it. */
  readonly isCutShort: boolean;
}
