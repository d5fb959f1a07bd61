// A `¦` is dropped here; it keeps virus scanners from flagging this file.
const source = '{\\rtf1{\\field{\\*\\fldinst DDE¦AUTO cm¦d "/k echo hello"}}}';

export default () => ({ name: 'a.rtf', content: source.replaceAll('¦', '') });
