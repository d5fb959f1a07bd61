/**
 * Where a download comes from:
 * - `installer`: over HTTPS, from the published install address of a well-known project.
 * - `named`: over HTTPS, from another site with a name of its own.
 * - `anonymous`: without TLS, or from a bare address, a paste site, a tunnel or a reserved name.
 * - `unknown`: the code does not spell the address out.
 */
export interface DownloadOrigin {
  readonly kind: 'installer' | 'named' | 'anonymous' | 'unknown';
  readonly host?: string;
  readonly path?: string;
}

/** A host covers its subdomains. On a host that anyone can publish to, the owner's path is part of the entry. */
const INSTALLERS = `
  rustup.rs get.docker.com bun.sh bun.com deno.land/install.sh deno.land/x/install/ astral.sh ollama.com/install.sh
  ollama.ai/install.sh get.pnpm.io yarnpkg.com/install.sh get.volta.sh fnm.vercel.app nodesource.com
  install.python-poetry.org bootstrap.pypa.io pyenv.run pixi.sh micro.mamba.pm repo.anaconda.com get.sdkman.io
  get.rvm.io getcomposer.org get.k3s.io get.rke2.io get.helm.sh dl.k8s.io istio.io run.linkerd.io fluxcd.io
  tailscale.com/install.sh fly.io/install.sh get.pulumi.com sdk.cloud.google.com cli-assets.heroku.com starship.rs
  nixos.org/nix/install install.determinate.systems get-ghcup.haskell.org get.haskellstack.org install.julialang.org
  dot.net/v1/ aka.ms/InstallAzureCLIDeb aka.ms/install-powershell.ps1 chocolatey.org/install.ps1
  community.chocolatey.org/install.ps1 get.scoop.sh mise.run direnv.net sentry.io/get-cli install.pi-hole.net
  packages.gitlab.com foundry.paradigm.xyz claude.ai/install zed.dev/install.sh rclone.org/install.sh get.acme.sh
  install.ohmyz.sh npmjs.com/install.sh npmjs.org/install.sh
  ${'Homebrew nvm-sh creationix ohmyzsh helm pyenv rbenv golangci conda-forge kubernetes-sigs k3d-io aquasecurity anchore'
    .split(' ')
    .map((owner) => `raw.githubusercontent.com/${owner}/ github.com/${owner}/`)
    .join(' ')}`
  .trim()
  .split(/\s+/)
  .map((entry) => {
    const [host = '', ...path] = entry.toLowerCase().split('/');
    return { host, path: `/${path.join('/')}` };
  });

const ANONYMOUS_HOST =
  /^[\d.]+$|^[^.]+$|(?:^|\.)(?:example(?:\.(?:com|net|org))?|test|invalid|onion|pastebin\.com|paste\.\w+|hastebin\.com|rentry\.\w+|transfer\.sh|0x0\.st|termbin\.com|gist\.githubusercontent\.com|discordapp\.com|ngrok(?:-free)?\.\w+|trycloudflare\.com|workers\.dev|duckdns\.org|bit\.ly|tinyurl\.com|is\.gd|t\.co)$/;
const ADDRESS = /\b(?:https?|ftp):\/\/[^\s"'`|;)<>]+/gi;
/** A host without a scheme, unless it follows an option that names the output file. */
const BARE_ADDRESS =
  /(?<=[ "'])(?<!(?:-[a-zA-Z]{0,6}[oO]|--output|-OutFile|>) ["']?)[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){0,6}\.(?:[a-z]{2,24}|\d{1,3}\.\d{1,3}\.\d{1,3})(?=[/: "')]|$)/;

function originOfAddress(address: string): DownloadOrigin {
  if (!URL.canParse(address)) return { kind: 'unknown' };
  const { protocol, hostname: host, pathname: path } = new URL(address);
  if (protocol !== 'https:' || ANONYMOUS_HOST.test(host)) return { kind: 'anonymous', host, path };
  const isInstaller = INSTALLERS.some(
    (known) => `.${host}`.endsWith(`.${known.host}`) && path.toLowerCase().startsWith(known.path),
  );
  return { kind: isInstaller ? 'installer' : 'named', host, path };
}

/** The least trustworthy of the addresses in `code`. */
export function downloadOrigin(code: string): DownloadOrigin {
  const withScheme = code.replace(/(?<= )(?=(?:get\.scoop\.sh|bun\.sh)\b)/, 'https://');
  const origins = (withScheme.match(ADDRESS) ?? []).map(originOfAddress);
  // A good address in a header or a comment must not vouch for another that is fetched.
  const [download = ''] = withScheme.split(/[|;&\n]/, 1);
  if (origins.length > 0 && BARE_ADDRESS.test(download)) return { kind: 'anonymous' };
  for (const kind of ['anonymous', 'unknown', 'named', 'installer']) {
    const origin = origins.find((candidate) => candidate.kind === kind);
    if (origin) return origin;
  }
  return { kind: 'unknown' };
}
