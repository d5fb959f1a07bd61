// Every command that clamd knows: those that we serve, and why we refuse each of the others.
export const PATH_COMMANDS = ['SCAN', 'CONTSCAN', 'MULTISCAN', 'ALLMATCHSCAN'];
export const SERVED_COMMANDS = [
  'PING',
  'VERSION',
  'VERSIONCOMMANDS',
  'INSTREAM',
  'IDSESSION',
  'END',
  'FILDES',
  ...PATH_COMMANDS,
];

export const USE_STREAM = 'Send the content with INSTREAM, as clamdscan --stream does.';
const NO_SHUTDOWN = 'Sallyport is stopped by a signal, never by a client.';
const NO_STATISTICS = 'Sallyport gives its statistics over HTTP.';

export const REFUSED_COMMANDS: ReadonlyMap<string, string> = new Map([
  ['RAWSCAN', 'Sallyport always opens archives. Use SCAN.'],
  ['STREAM', `Sallyport opens no second port. ${USE_STREAM}`],
  ['RELOAD', 'Sallyport loads new content when it is imported. Use sallyport import.'],
  ['SHUTDOWN', NO_SHUTDOWN],
  ['QUIT', NO_SHUTDOWN],
  ['STATS', NO_STATISTICS],
  ['DETSTATS', NO_STATISTICS],
  ['DETSTATSCLEAR', NO_STATISTICS],
]);

export const COMMAND_NAMES = [...SERVED_COMMANDS, ...REFUSED_COMMANDS.keys()];
