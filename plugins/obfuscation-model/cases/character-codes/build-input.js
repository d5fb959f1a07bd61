const code = 'WScript.Echo "This script only greets whoever runs it, and then it ends."';
const spelled = [...code].map((character) => `Chr(${character.charCodeAt(0) + 517}-517)`).join('&');

export default () => ({ name: 'greeting.vbs', content: `Execute(${spelled})` });
