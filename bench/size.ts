/** The number in the argument `--NAME=`, if there is one. */
export function size(name: string, usual: number): number {
  const given = process.argv.find((argument) => argument.startsWith(`--${name}=`))?.split('=')[1];
  if (given !== undefined && !(Number(given) >= 0)) throw new Error(`--${name} takes a number.`);
  return Number(given ?? usual);
}
