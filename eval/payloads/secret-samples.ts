// Secrets are made at run time, so that the repository holds nothing that looks like one.

export type Random = () => number;

/** Mulberry32. */
export function seededRandom(seed: number): Random {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export const pick = <Value>(random: Random, values: ArrayLike<Value>): Value =>
  values[Math.floor(random() * values.length)] as Value;

const DIGITS = '0123456789';
const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const UPPER = LOWER.toUpperCase();
const ALPHABETS: Readonly<Record<string, string>> = {
  a: LOWER + UPPER + DIGITS,
  b: `${LOWER}${UPPER}${DIGITS}+/`,
  d: DIGITS,
  h: `${DIGITS}abcdef`,
  l: LOWER + DIGITS,
  p: `${LOWER}${UPPER}${DIGITS}!@#$%^&*`,
  U: `${UPPER}234567`,
  w: `${LOWER}${UPPER}${DIGITS}_-`,
};

/** Replaces each `<a20>` with twenty random characters of the alphabet `a`. */
export function fill(random: Random, template: string): string {
  return template.replace(/<([a-zU])(\d+)>/g, (_slot, alphabet: string, length: string) =>
    Array.from({ length: Number(length) }, () => pick(random, ALPHABETS[alphabet] as string)).join(''),
  );
}

const UUID = '<h8>-<h4>-4<h3>-a<h3>-<h12>';

/** A template for each type of vendor credential. */
export const VENDOR_TEMPLATES: ReadonlyMap<string, string> = new Map(
  `aws-access-key AKIA<U16>, aws-bedrock-key ABSK<b128>, google-api-key AIzaSy<w33>, google-oauth-secret GOCSPX-<w28>,
  google-oauth-token ya29.a0<w160>, firebase-server-key AAAA<w7>:APA91b<w134>, azure-client-secret <a3>8Q~<w34>,
  alibaba-access-key LTAI5t<a18>, tencent-secret-id AKID<a32>, yandex-api-key AQVN<w36>,
  digitalocean-token dop_v1_<h64>, cloudflare-origin-key v1.0-<h24>-<h146>, heroku-token HRKU-AA<w58>,
  netlify-token nfp_<a36>, vercel-token vcp_<a56>, fly-token fo1_<w43>, render-api-key rnd_<a28>,
  openshift-token sha256~<w43>, tailscale-key tskey-auth-k<a10>CNTRL-<a33>, github-token ghp_<a36>,
  github-fine-grained-token github_pat_<a22>_<a59>, gitlab-token glpat-<w20>, atlassian-token ATATT3<w177>=<h8>,
  bitbucket-app-password ATBB<a32>, sourcegraph-token sgp_<h16>_<h40>, npm-token npm_<a36>,
  pypi-token pypi-AgEIcHlwaS5vcmc<w150>, rubygems-key rubygems_<h48>, nuget-key oy2<l43>, crates-token cio<a32>,
  clojars-token CLOJARS_<h60>, docker-token dckr_pat_<w27>, jfrog-token AKCp<a69>, circleci-token CCIPAT_<a22>_<h40>,
  buildkite-token bkua_<h40>, sonar-token squ_<h40>, postman-key PMAK-<h24>-<h34>, vault-token hvs.<w95>,
  terraform-token <a14>.atlasv1.<a67>, pulumi-token pul-<h40>, doppler-token dp.st.prd.<a43>,
  1password-token ops_eyJ<a400>, age-secret-key AGE-SECRET-KEY-1<U58>, databricks-token dapi<h32>,
  supabase-key sbp_<h40>, planetscale-token pscale_tkn_<w43>, prefect-key pnu_<a36>,
  anthropic-api-key sk-ant-api03-<w93>AA, openrouter-api-key sk-or-v1-<h64>, openai-api-key sk-proj-<w74>T3BlbkFJ<w74>,
  huggingface-token hf_<a34>, groq-api-key gsk_<a52>, xai-api-key xai-<a80>, replicate-token r8_<a37>,
  perplexity-api-key pplx-<a48>, nvidia-api-key nvapi-<w64>, pinecone-api-key pcsk_<a6>_<a63>,
  langsmith-api-key lsv2_pt_<h32>_<h10>, tavily-api-key tvly-<a32>, apify-token apify_api_<a36>,
  stripe-secret-key sk_live_<a24>, stripe-webhook-secret whsec_<a32>, square-token sq0atp-<w22>,
  braintree-token access_token$production$<l16>$<h32>, plaid-token access-production-${UUID},
  razorpay-key rzp_live_<a14>, flutterwave-key FLWSECK-<h32>-X, shopify-token shpat_<h32>,
  shippo-token shippo_live_<h40>, easypost-key EZAK<a54>, duffel-token duffel_live_<w43>,
  slack-token xoxb-<d12>-<d13>-<a24>, slack-webhook https://hooks.slack.com/services/T<U8>/B<U10>/<a24>,
  discord-webhook https://discord.com/api/webhooks/<d19>/<w68>, discord-bot-token MT<a24>.G<w5>.<w38>,
  teams-webhook https://acme.webhook.office.com/webhookb2/${UUID}@${UUID}/IncomingWebhook/<h32>/${UUID},
  telegram-bot-token <d10>:AA<w33>, twilio-api-key SK<h32>, sendgrid-api-key SG.<w22>.<w43>, mailgun-api-key key-<h32>,
  mailchimp-api-key <h32>-us14, brevo-api-key xkeysib-<h64>-<a16>, resend-api-key re_<a8>_<a24>,
  meta-access-token EAAG<a180>, grafana-token glsa_<a32>_<h8>, grafana-cloud-token glc_<b120>,
  new-relic-key NRAK-<U27>, sentry-token sntryu_<h64>, dynatrace-token dt0c01.<U24>.<U64>, posthog-key phx_<a43>,
  linear-api-key lin_api_<a40>, notion-token ntn_<d11><a35>, figma-token figd_<w40>, airtable-token pat<a14>.<h64>,
  hubspot-token pat-na1-${UUID}, dropbox-token sl.<w138>, contentful-token CFPAT-<w43>, typeform-token tfp_<a59>,
  mapbox-secret-token sk.eyJ1Ijoi<a60>.<w22>, adobe-client-secret p8e-<w32>, frameio-token fio-u-<w64>,
  readme-api-key rdme_<l70>,
  aws-bedrock-session-key bedrock-api-key-YmVkcm9jay5hbWF6b25hd3MuY29t<b400>, gemini-api-key AQ.Ab8RN6<w44>,
  cloudflare-token cfut_<a40><h8>, deno-token ddp_<a36>, github-installation-token ghs_<d7>_eyJ<w33>.eyJ<w300>.<w86>,
  bitbucket-token BBDC-<b44>, docker-swarm-token SWMTKN-1-<l50>-<l25>, harness-token pat.<w22>.<h24>.<a20>,
  1password-secret-key A3-<U6>-<U6>-<U5>-<U5>-<U5>-<U5>, neon-api-key napi_<l64>,
  mongodb-atlas-secret mdb_sa_sk_<w40>, cockroachdb-api-key CCDB1_<a22>_<a40>, elastic-api-key essu_<w100>,
  cerebras-api-key csk-<l48>, together-api-key tgp_v1_<w43>, minimax-api-key sk-api-<w119>,
  runpod-api-key rpa_<U40><l6>, langfuse-secret-key sk-lf-${UUID}, llamacloud-api-key llx-<a48>,
  wandb-api-key wandb_v1_<a27>_<a49>, paddle-api-key pdl_live_apikey_<l26>_<a22>_<a3>, slack-cookie xoxd-<b140>,
  mailersend-token mlsn.<h64>`
    .split(/,\s+/)
    .map((entry) => entry.split(' ') as [string, string]),
);

const pem = (label: string): string =>
  [`-----BEGIN ${label}-----`, ...Array(12).fill('<b64>'), '<b22>==', `-----END ${label}-----`].join('\n');

/** Secrets that are known by their structure or their name, in the forms in which people write them. */
export const OTHER_TEMPLATES: Readonly<Record<string, readonly string[]>> = {
  'private keys': ['RSA ', 'EC ', 'OPENSSH ', 'ENCRYPTED ', ''].map((sort) => pem(`${sort}PRIVATE KEY`)),
  JWTs: [`${Buffer.from('{"alg":"HS256","typ":"JWT"}').toString('base64url')}.eyJ<w80>.<w43>`],
  'connection strings': [
    'postgres://app:<a16>@db.internal:5432/shop',
    'mongodb+srv://admin:<a12>@cluster0.mongodb.net/test',
    'redis://:<h32>@cache:6379/0',
    'Server=tcp:sql.internal,1433;Database=crm;User Id=sa;Password=<p14>;',
    'jdbc:mysql://db:3306/app?user=root&password=<a14>&useSSL=true',
    'DefaultEndpointsProtocol=https;AccountName=store;AccountKey=<b86>==;EndpointSuffix=core.windows.net',
  ],
  'named secrets': [
    'aws_secret_access_key = <b40>',
    'export DATADOG_API_KEY=<h32>',
    '"client_secret": "<w40>",',
    "const apiKey = '<a32>';",
    'SECRET_KEY_BASE: <h128>',
    'auth_token: <l32>',
    '<password><p16></password>',
    'DB_PASSWORD="<p20>"',
    'Authorization: Bearer <a40>',
    'curl -H "X-Api-Key: <a24>" https://api.internal/v1',
    'The password for the staging server is <p12>',
    'deploy --token <a36> --verbose',
    'GET /v2/report?access_token=<w48>&page=2',
    `HEROKU_API_KEY=${UUID}`,
  ],
};

/** Random values that are no secret. */
export const LOOKALIKE_TEMPLATES: readonly string[] = [
  `"tokenId": "${UUID}"`,
  `secret_id: ${UUID}`,
  'commit <h40>',
  '"tokenId": "<h40>"',
  '"integrity": "sha512-<b86>=="',
  'image: registry.internal/app@sha256:<h64>',
  '"nextPageToken": "<a32>"',
  'cache_key = "<h32>"',
  'api_key = "YOUR_API_KEY_HERE"',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a shell variable
  'password: ${DB_PASSWORD}',
  'token = os.environ["GITHUB_TOKEN"]',
  '"created": 17<d11>',
  'Order number: 4<d15>',
  'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI<b43> deploy',
];
