import { shortcut } from '../../../../test/support/shortcut.js';

export default () => ({ name: 'a.lnk', content: shortcut('editor.exe', '--new-window') });
