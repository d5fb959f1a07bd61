const PARTS = ['X5O!P%@AP[4\\PZX54(P^)7CC)7}$EICAR', 'STANDARD', 'ANTIVIRUS', 'TEST', 'FILE!$H+H*'];

export default () => ({ name: 'eicar.com', content: PARTS.join('-') });
