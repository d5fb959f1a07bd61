// Runs before every test file. Property tests are seeded and quick, unless `npm run fuzz` asks for more.
import fc from 'fast-check';

const DEFAULT_SEED = 20_240_229;
const DEFAULT_RUNS = 100;

const { SALLYPORT_FUZZ_SEED, SALLYPORT_FUZZ_RUNS } = process.env;

fc.configureGlobal({
  seed: Number(SALLYPORT_FUZZ_SEED ?? DEFAULT_SEED),
  numRuns: Number(SALLYPORT_FUZZ_RUNS ?? DEFAULT_RUNS),
});
