/** Something that a desktop file makes the system do. */
export interface DesktopAction {
  readonly kind:
    | 'load' // fetched without a question, often as soon as its folder is shown
    | 'open' // an address or a path that a double click opens
    | 'query' // a server from which Excel fills a sheet
    | 'install' // where an application is installed from
    | 'connect' // a remote desktop
    | 'share' // a remote desktop that gets the local drives, or shows a program as if it were local
    | 'register' // a command of a menu entry or a file type
    | 'run' // a command in a file that has no everyday use for one
    | 'autostart' // a command that runs from then on, without a click
    | 'weaken'; // a setting that turns a protection off
  /** An address, a path, a command line or a setting. A bare host is written as a share: `\\host`. */
  readonly target: string;
}

export interface DesktopFile {
  /** Its usual extension, such as `url` or `desktop`. */
  readonly format: string;
  readonly actions: readonly DesktopAction[];
  /** The name and the icon that a launcher is shown with. */
  readonly label?: string;
  readonly icon?: string;
}

export type DesktopReader = (text: string, extension: string) => DesktopFile | undefined;

export const actionsOf = (kind: DesktopAction['kind'], targets: readonly (string | undefined)[]): DesktopAction[] =>
  targets.flatMap((target) => (target?.trim() ? [{ kind, target: target.trim() }] : []));

export const linesOf = (text: string): string[] =>
  text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean);

export const unquoted = (value: string): string => /^(["'])(.*)\1$/s.exec(value)?.[2] ?? value;
