export type Suites = Readonly<Record<string, () => Promise<{ run(): Promise<void> }>>>;

/** Runs the suites named on the command line, or all of them. */
export async function runSuites(suites: Suites): Promise<void> {
  const named = process.argv.slice(2).filter((argument) => !argument.startsWith('-'));
  for (const name of named.length > 0 ? named : Object.keys(suites)) {
    const load = suites[name];
    if (!load) {
      console.error(`There is no suite "${name}". The suites are ${Object.keys(suites).join(', ')}.`);
      process.exit(2);
    }
    console.log(`\n== ${name} ==\n`);
    await (await load()).run();
  }
}
