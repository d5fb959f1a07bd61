import { shortcut } from '../../../../test/support/shortcut.js';

export default () => ({ name: 'a.lnk', content: shortcut('powershell.exe', '-WindowStyle Hidden Get-Date') });
