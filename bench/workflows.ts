// Durable runs beside Node-RED, and the time that large graphs and loops take.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startAppliance } from './appliance.js';
import { compareRates } from './workflows/rate.js';
import { measureScaling } from './workflows/scaling.js';

const ROUND_SECONDS = 2;

export async function run(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-bench-'));
  try {
    const server = await startAppliance(join(folder, 'data'), '--threads', '1');
    try {
      await compareRates(server, join(folder, 'node-red'), ROUND_SECONDS);
      await measureScaling(server);
    } finally {
      await server.stop();
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
