// What every command shares. Commands import their heavy parts when they run, so that each starts quickly.
import { Command, Option } from 'commander';
import type { z } from 'zod';
import { type Flags, flagOf, loadSettings, type Places, placesFrom, type Settings } from '../app/settings.js';
import { printable } from '../base/printable.js';
import { MB } from '../base/units.js';

export const EXIT_FOUND = 1;
export const EXIT_ERROR = 2;

/** Secrets have no flags, so the value of an unknown one may well be a secret. */
const withoutValue = (error: string): string => error.replace(/(unknown option '[^=']*)=.*'/s, "$1'");

const appended = (value: string, earlier?: string): string => (earlier ? `${earlier},${value}` : value);

/** For a flag that may be repeated. */
export const collected = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function newCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (error, write) => write(withoutValue(error)) });
}

export function addSettingFlags(command: Command, settings: Readonly<Record<string, z.ZodType>>): Command {
  for (const [name, schema] of Object.entries(settings)) {
    const fallback = schema.safeParse(undefined).data;
    const usual = String(fallback ?? '');
    const option = new Option(`${flagOf(name)} <value>`, `${schema.description}${usual && ` (default: ${usual})`}`);
    command.addOption(Array.isArray(fallback) ? option.argParser(appended) : option);
  }
  return command;
}

export const settingsOf = (command: Command): Settings => loadSettings(command.optsWithGlobals<Flags>());

export const placesOf = (command: Command): Places => placesFrom(command.optsWithGlobals<Flags>());

export const megabytes = (bytes: number): string => `${(bytes / MB).toFixed(1)} MB`;

/** Later signals are ignored: npm and a terminal both pass one on, and the shutdown has its own deadline. */
export function stopSignal(): Promise<string> {
  return new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}

export { printable };

export function printTable(rows: readonly (readonly string[])[]): void {
  const cells = rows.map((row) => row.map((cell) => printable(cell)));
  const widthOf = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  for (const row of cells)
    console.log(
      row
        .map((cell, column) => cell.padEnd(widthOf(column)))
        .join('  ')
        .trimEnd(),
    );
}
