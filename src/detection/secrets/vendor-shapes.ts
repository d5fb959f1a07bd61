import { endsInBase62Crc, endsInHexCrc } from './checksums.js';

/** The form in which one vendor issues a credential. */
export interface VendorShape {
  readonly type: string;
  readonly label: string;
  /** Has no flags and no capturing groups, since all patterns are joined into one. Earlier rows win. */
  readonly pattern: RegExp;
  readonly checksum?: (token: string) => boolean;
}

function shape(type: string, label: string, pattern: RegExp, checksum?: VendorShape['checksum']): VendorShape {
  return { type, label, pattern, checksum };
}

// biome-ignore format: one row a line keeps the table readable
export const VENDOR_SHAPES: readonly VendorShape[] = [
  // Clouds and hosting
  shape('aws-access-key', 'AWS access key', /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}/),
  shape('aws-bedrock-key', 'Amazon Bedrock API key', /ABSK[A-Za-z0-9+/]{100,270}={0,2}/),
  shape('aws-bedrock-session-key', 'Amazon Bedrock short-term API key', /bedrock-api-key-YmVkcm9jay5hbWF6b25hd3MuY29t[A-Za-z0-9+/]{40,4096}={0,2}/),
  shape('google-api-key', 'Google API key', /AIza[\w-]{35}/),
  shape('gemini-api-key', 'Gemini API key', /AQ\.[\w-]{48,128}/),
  shape('google-oauth-secret', 'Google OAuth client secret', /GOCSPX-[\w-]{28}/),
  shape('google-oauth-token', 'Google OAuth access token', /ya29\.[\w.-]{30,2048}/),
  shape('firebase-server-key', 'Firebase server key', /AAAA[\w-]{7}:APA91b[\w-]{100,180}/),
  shape('azure-client-secret', 'Microsoft Entra client secret', /[\w~.]{3}\dQ~[\w~.-]{31,34}/),
  shape('alibaba-access-key', 'Alibaba Cloud access key', /LTAI[A-Za-z0-9]{12,22}/),
  shape('tencent-secret-id', 'Tencent Cloud secret id', /AKID[A-Za-z0-9]{32}/),
  shape('yandex-api-key', 'Yandex Cloud API key', /AQVN[\w-]{35,38}/),
  shape('digitalocean-token', 'DigitalOcean token', /do[opr]_v1_[a-f0-9]{64}/),
  shape('cloudflare-origin-key', 'Cloudflare origin CA key', /v1\.0-[a-f0-9]{24}-[a-f0-9]{146}/),
  shape('cloudflare-token', 'Cloudflare API token', /cf[ua]t_[A-Za-z0-9]{40}[a-f0-9]{8}/),
  shape('heroku-token', 'Heroku token', /HRKU-[\w-]{36,64}/),
  shape('netlify-token', 'Netlify token', /nf[pcoub]_[A-Za-z0-9]{36,40}/),
  shape('vercel-token', 'Vercel token', /vc[piark]_[A-Za-z0-9]{24,64}/),
  shape('fly-token', 'Fly.io token', /fo1_[\w-]{43}|fm[12][ar]?_[A-Za-z0-9+/]{100,1024}={0,2}/),
  shape('render-api-key', 'Render API key', /rnd_[A-Za-z0-9]{24,32}/),
  shape('deno-token', 'Deno Deploy token', /ddp_[A-Za-z0-9]{36}/),
  shape('openshift-token', 'OpenShift token', /sha256~[\w-]{43}/),
  shape('tailscale-key', 'Tailscale key', /tskey-[a-z]{3,8}-[A-Za-z0-9]{8,24}-[A-Za-z0-9]{20,64}/),

  // Source control, builds and packages
  shape('github-token', 'GitHub token', /gh[pousr]_[A-Za-z0-9]{30,251}/, endsInBase62Crc),
  shape('github-installation-token', 'GitHub App installation token', /ghs_[A-Za-z0-9]{1,32}_[\w-]{8,400}\.[\w-]{8,2048}\.[\w-]{8,1024}/),
  shape('github-fine-grained-token', 'GitHub fine-grained token', /github_pat_\w{60,244}/),
  shape('gitlab-token', 'GitLab token', /(?:gl(?:pat|ptt|dt|rtr?|cbt|ft|ffct|imt|oas|soat|agent|wt)-|GR1348941)[\w-]{20,300}(?:(?:\.[a-z0-9]{2})?\.[a-z0-9]{9})?/),
  shape('atlassian-token', 'Atlassian token', /AT[AC]TT3[\w=-]{100,250}/),
  shape('bitbucket-app-password', 'Bitbucket app password', /ATBB[A-Za-z0-9]{32}/),
  shape('bitbucket-token', 'Bitbucket Data Center token', /BBDC-[A-Za-z0-9+/]{32,64}={0,2}/),
  shape('sourcegraph-token', 'Sourcegraph token', /sgp_(?:[a-f0-9]{16}_|local_)?[a-f0-9]{40}/),
  shape('npm-token', 'npm token', /npm_[A-Za-z0-9]{36}/, endsInBase62Crc),
  shape('pypi-token', 'PyPI token', /pypi-AgE[\w-]{50,1000}/),
  shape('rubygems-key', 'RubyGems API key', /rubygems_[a-f0-9]{48}/),
  shape('nuget-key', 'NuGet API key', /oy2[a-z0-9]{43}/),
  shape('crates-token', 'crates.io token', /cio[A-Za-z0-9]{32}/),
  shape('clojars-token', 'Clojars token', /CLOJARS_[a-z0-9]{60}/),
  shape('docker-token', 'Docker Hub token', /dckr_[po]at_[\w-]{27,36}/),
  shape('docker-swarm-token', 'Docker Swarm token', /SWMTKN-1-[a-z0-9]{49,60}-[a-z0-9]{24,30}|SWMKEY-1-[A-Za-z0-9+/]{40,50}/),
  shape('jfrog-token', 'JFrog token', /AKCp[A-Za-z0-9]{69}|cmVmdGtu[A-Za-z0-9]{56}/),
  shape('circleci-token', 'CircleCI token', /CCIP(?:AT|RJ)_[A-Za-z0-9]{20,24}_[a-f0-9]{40}/),
  shape('harness-token', 'Harness token', /[ps]at\.[\w-]{22}\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{20}/),
  shape('buildkite-token', 'Buildkite token', /bk(?:ua|ct|a[ajr]|p[st]|pat)_[\w-]{40,340}/),
  shape('sonar-token', 'SonarQube token', /sq[upa]_[a-f0-9]{40}/),
  shape('postman-key', 'Postman API key', /PMAK-[a-f0-9]{24}-[a-f0-9]{34}/),

  // Infrastructure and secret stores
  shape('vault-token', 'HashiCorp Vault token', /hv[sbr]\.[\w-]{24,400}/),
  shape('terraform-token', 'HCP Terraform token', /[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,90}/),
  shape('pulumi-token', 'Pulumi token', /pul-[a-f0-9]{40}/),
  shape('doppler-token', 'Doppler token', /dp\.(?:pt|ct|sa|scim|audit|st(?:\.[\w-]{2,35})?)\.[A-Za-z0-9]{40,44}/),
  shape('1password-token', '1Password service account token', /ops_eyJ[\w+/-]{100,2048}={0,2}/),
  shape('1password-secret-key', '1Password Secret Key', /A3-[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}/),
  shape('age-secret-key', 'age secret key', /AGE-SECRET-KEY-1[A-Z0-9]{58}/),
  shape('databricks-token', 'Databricks token', /dapi[a-f0-9]{32}(?:-\d)?/),
  shape('supabase-key', 'Supabase key', /sbp_[a-f0-9]{40}|sb_secret_[\w-]{24,48}/),
  shape('planetscale-token', 'PlanetScale token', /pscale_(?:tkn|pw|oauth)_[\w=-]{32,64}/),
  shape('elastic-api-key', 'Elastic Cloud API key', /essu_[\w-]{60,200}={0,2}/),
  shape('cockroachdb-api-key', 'CockroachDB Cloud API key', /CCDB1_[A-Za-z0-9]{22}_[A-Za-z0-9]{40}/),
  shape('mongodb-atlas-secret', 'MongoDB Atlas service account secret', /mdb_sa_sk_[\w-]{40}/),
  shape('neon-api-key', 'Neon API key', /napi_[A-Za-z0-9]{64}/),
  shape('prefect-key', 'Prefect API key', /pn[ub]_[A-Za-z0-9]{36}/),

  // Models
  shape('anthropic-api-key', 'Anthropic API key', /sk-ant-[\w-]{24,200}/),
  shape('openrouter-api-key', 'OpenRouter API key', /sk-or-v1-[a-f0-9]{64}/),
  shape('openai-api-key', 'OpenAI API key', /sk-(?:proj|svcacct|admin|None)-[\w-]{20,250}|sk-[A-Za-z0-9]{24,64}/),
  shape('huggingface-token', 'Hugging Face token', /(?:hf|api_org)_[A-Za-z0-9]{30,40}/),
  shape('groq-api-key', 'Groq API key', /gsk_[A-Za-z0-9]{48,56}/),
  shape('runpod-api-key', 'Runpod API key', /rpa_[A-Z0-9]{40}[A-Za-z0-9]{6}/),
  shape('minimax-api-key', 'MiniMax API key', /sk-api-[\w-]{119}/),
  shape('together-api-key', 'Together AI API key', /tgp_v1_[\w-]{43}/),
  shape('cerebras-api-key', 'Cerebras API key', /csk-[a-z0-9]{48}/),
  shape('xai-api-key', 'xAI API key', /xai-[A-Za-z0-9]{70,90}/),
  shape('replicate-token', 'Replicate token', /r8_[A-Za-z0-9]{37,40}/),
  shape('perplexity-api-key', 'Perplexity API key', /pplx-[A-Za-z0-9]{48}/),
  shape('nvidia-api-key', 'NVIDIA API key', /nvapi-[\w-]{60,70}/),
  shape('pinecone-api-key', 'Pinecone API key', /pcsk_[A-Za-z0-9]{5,7}_[A-Za-z0-9]{50,70}/),
  shape('langsmith-api-key', 'LangSmith API key', /lsv2_(?:pt|sk)_[a-f0-9]{32}_[a-f0-9]{10}/),
  shape('wandb-api-key', 'Weights & Biases API key', /wandb_v1_\w{77}/),
  shape('llamacloud-api-key', 'LlamaCloud API key', /llx-[A-Za-z0-9]{44,52}/),
  shape('langfuse-secret-key', 'Langfuse secret key', /sk-lf-[a-f0-9-]{36}/),
  shape('tavily-api-key', 'Tavily API key', /tvly-(?:dev-|prod-)?[A-Za-z0-9]{32}/),
  shape('apify-token', 'Apify token', /apify_api_[A-Za-z0-9]{36}/),

  // Payments and commerce
  shape('stripe-secret-key', 'Stripe secret key', /[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,247}/),
  shape('stripe-webhook-secret', 'Stripe webhook secret', /whsec_[A-Za-z0-9+/]{24,64}={0,2}/),
  shape('square-token', 'Square token', /sq0(?:atp|csp)-[\w-]{22,43}|EAAA[\w-]{60}/),
  shape('paddle-api-key', 'Paddle API key', /pdl_live_apikey_[a-z0-9]{26}_[A-Za-z0-9]{22}_[A-Za-z0-9]{3}/),
  shape('braintree-token', 'Braintree token', /access_token\$(?:production|sandbox)\$[a-z0-9]{16}\$[a-f0-9]{32}/),
  shape('plaid-token', 'Plaid access token', /access-(?:production|development|sandbox)-[a-f0-9-]{36}/),
  shape('razorpay-key', 'Razorpay key', /rzp_live_[A-Za-z0-9]{14}/),
  shape('flutterwave-key', 'Flutterwave secret key', /FLWSECK(?:_TEST)?-[a-h0-9]{32}-X/),
  shape('shopify-token', 'Shopify token', /shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}/),
  shape('shippo-token', 'Shippo token', /shippo_(?:live|test)_[a-f0-9]{40}/),
  shape('easypost-key', 'EasyPost API key', /EZ[AT]K[A-Za-z0-9]{54}/),
  shape('duffel-token', 'Duffel token', /duffel_(?:live|test)_[\w=-]{43}/),

  // Mail, chat and social
  shape('slack-token', 'Slack token', /(?:xox[abceoprs]|xapp)-\d[A-Za-z0-9-]{18,250}/),
  shape('slack-cookie', 'Slack session cookie', /xoxd-[\w+/%-]{100,400}={0,2}/),
  shape('slack-webhook', 'Slack webhook', /hooks\.slack\.com\/(?:services|workflows|triggers)\/[A-Za-z0-9/]{36,120}/),
  shape('discord-webhook', 'Discord webhook', /discord(?:app)?\.com\/api\/webhooks\/\d{17,20}\/[\w-]{60,80}/),
  shape('discord-bot-token', 'Discord bot token', /[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,40}/),
  shape('teams-webhook', 'Microsoft Teams webhook', /webhook\.office\.com\/webhookb2\/[\w@/-]{100,300}/),
  shape('telegram-bot-token', 'Telegram bot token', /(?:bot)?\d{8,10}:A[\w-]{34}/),
  shape('twilio-api-key', 'Twilio API key', /SK[a-f0-9]{32}/),
  shape('sendgrid-api-key', 'SendGrid API key', /SG\.[\w-]{20,24}\.[\w-]{39,50}/),
  shape('mailgun-api-key', 'Mailgun API key', /key-[a-z0-9]{32}/),
  shape('mailchimp-api-key', 'Mailchimp API key', /[a-f0-9]{32}-us\d{1,2}/),
  shape('brevo-api-key', 'Brevo API key', /x(?:key|smtp)sib-[a-f0-9]{64}-[A-Za-z0-9]{16}/),
  shape('resend-api-key', 'Resend API key', /re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}/),
  shape('mailersend-token', 'MailerSend token', /mlsn\.[A-Za-z0-9]{30,100}/),
  shape('meta-access-token', 'Meta access token', /EAA[B-Z][A-Za-z0-9]{90,400}/),

  // Monitoring
  shape('grafana-token', 'Grafana service account token', /glsa_[A-Za-z0-9]{32}_[a-fA-F0-9]{8}/, endsInHexCrc),
  shape('grafana-cloud-token', 'Grafana Cloud token', /(?:glc_|eyJrIjoi)[A-Za-z0-9+/]{32,400}={0,2}/),
  shape('new-relic-key', 'New Relic key', /NRAK-[A-Z0-9]{27}|NRI[IQ]-[\w-]{32}|[a-f0-9]{36}NRAL/),
  shape('sentry-token', 'Sentry token', /sntryu_[a-f0-9]{64}|sntrys_[\w+/=]{60,400}/),
  shape('dynatrace-token', 'Dynatrace token', /dt0[a-z]\d\d\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{64}/),
  shape('posthog-key', 'PostHog personal API key', /phx_[A-Za-z0-9]{40,52}/),

  // Work tools
  shape('linear-api-key', 'Linear API key', /lin_(?:api|oauth)_[A-Za-z0-9]{40,64}/),
  shape('notion-token', 'Notion token', /ntn_[A-Za-z0-9]{40,50}|secret_[A-Za-z0-9]{43}/),
  shape('figma-token', 'Figma token', /fig[dour]_[\w-]{40,60}/),
  shape('airtable-token', 'Airtable token', /pat[A-Za-z0-9]{14}\.[a-f0-9]{64}/),
  shape('hubspot-token', 'HubSpot token', /pat-(?:na|eu|ap)\d-[a-f0-9-]{36}/),
  shape('dropbox-token', 'Dropbox token', /sl\.(?:u\.)?[\w-]{130,1600}/),
  shape('contentful-token', 'Contentful token', /CFPAT-[\w-]{43,64}/),
  shape('typeform-token', 'Typeform token', /tfp_\w{40,64}/),
  shape('mapbox-secret-token', 'Mapbox secret token', /sk\.eyJ[\w-]{40,200}\.[\w-]{22}/),
  shape('adobe-client-secret', 'Adobe client secret', /p8e-[\w-]{32}/),
  shape('frameio-token', 'Frame.io token', /fio-u-[\w=-]{64}/),
  shape('readme-api-key', 'ReadMe API key', /rdme_[a-z0-9]{70}/),
];
