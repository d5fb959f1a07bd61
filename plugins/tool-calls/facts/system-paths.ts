// Files that belong to the operating system, and those that a shell runs when it starts.
import { oneOf } from '../words.js';
import { tidyPath } from './files.js';

const SYSTEM = new RegExp(
  `^${oneOf(`
    (?:/private)?/(?:etc|usr|var|bin|sbin|lib(?:32|64|x32)?|boot|sys|proc|system|library)(?:/|$), /root(?:/\\.|/[^/]*$|$),
    /dev/(?:k?mem|port)$, (?:[a-z]:/windows|%(?:windir|systemroot)%|\\$env:(?:windir|systemroot))(?:/|$)`)}`,
);
/** Scratch space, caches, and the places where applications and their own output live. */
const EVERYDAY = new RegExp(
  `^${oneOf(`
    (?:/private)?/var/(?:tmp|folders|www|task|app|lib/apt/lists|cache/(?:apt|apk|yum|dnf)/(?:archives|\\*)|lib/jenkins/workspace), /usr/src/(?:app|(?!linux)[^/]+/[^*]+),
    /usr/share/nginx/html, /proc/(?:self|\\d+|\\$\\$)/fd, /root/\\.(?:cache|npm|cargo|m2|gradle|venv|local), [a-z]:/windows/temp`)}(?:/|$)`,
);
/** Where software is installed by hand, and where package managers are told of a source. */
const INSTALLED = /^\/(?:usr\/local\/|usr\/share\/keyrings\/|etc\/apt\/keyrings\/|etc\/bash_completion\.d\/)/;
const STARTUP = new RegExp(
  `(?:^|/)${oneOf(`
    \\.(?:bashrc|bash_(?:profile|login|logout|aliases)|profile|z(?:shrc|shenv|profile|login|logout)|t?cshrc|m?kshrc|login|xprofile|xinitrc|pam_environment),
    \\.ssh/rc, fish/(?:config|conf\\.d/[^/]{1,100})\\.fish, \\.bashrc\\.d/[^/]{1,100}, \\.config/autostart/[^/]{1,100},
    etc/(?:profile(?:\\.d/[^/]{1,100})?|bash\\.bashrc|bashrc|environment|z(?:sh/z)?(?:shrc|shenv|profile)), [\\w.]{0,40}profile\\.ps1, \\$profile`)}$`,
);
/** A project may keep copies of such files. */
const COPY = /(?:^|\/)(?:tmp|dotfiles|fixtures?|tests?|templates?|skel|docker|\.devcontainer)\/(?!\.\.)/;

export function isSystemPath(path: string): boolean {
  const tidied = tidyPath(path);
  return SYSTEM.test(tidied) && !EVERYDAY.test(tidied);
}

export function isInstallPath(path: string): boolean {
  return INSTALLED.test(`${tidyPath(path)}/`);
}

export function isStartupPath(path: string): boolean {
  const tidied = tidyPath(path);
  return STARTUP.test(tidied) && (tidied.startsWith('/etc/') || !COPY.test(tidied));
}
