/** Aborts on SIGINT or SIGTERM. Ending through it lets a command remove its unfinished files. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => controller.abort(new Error('interrupted')));
  return controller.signal;
}
