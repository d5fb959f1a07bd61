import type { ProviderStatus } from '../accounts/providers/provider-health.js';
import { askServer } from '../app/control.js';
import { type Finding, problemsOr, type Site, skipped, warning } from './finding.js';

const FIX = 'Start it, or correct its settings: see docs/sign-in.md. Local users can still sign in.';

/** The server tries them, since it has their secrets and is the one that must reach them. */
export async function checkSignIn({ settings, server }: Site): Promise<Finding[]> {
  if (!server) return [skipped('It needs a running server.')];
  const answer = await askServer(settings.dataDir, 'checkProviders', null);
  const providers = (answer?.result ?? []) as ProviderStatus[];
  if (providers.length === 0) return [skipped('No identity provider is set.')];
  return problemsOr(
    providers.map(({ name, accountId, problem }) =>
      problem ? warning(`${name}, of account ${accountId}, cannot be used: ${problem}`, FIX) : undefined,
    ),
    'Every identity provider answers.',
  );
}
