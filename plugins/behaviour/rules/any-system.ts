import type { Capability } from '../rule.js';

export const ANY_SYSTEM: readonly Capability[] = [
  {
    id: 'browser-passwords',
    reason: 'read the credentials that browsers have saved',
    tactic: 'credential-theft',
    attack: ['T1555.003'],
    severity: 'low',
    needs: [
      { strings: ['Login Data', 'logins.json', 'signons.sqlite'] },
      {
        calls: ['CryptUnprotectData', 'ProtectedData::Unprotect'],
        strings: ['PK11SDR_Decrypt', 'password_value', 'key4.db'],
      },
    ],
    examples: [{ strings: ['logins.json', 'key4.db'] }, { strings: ['Invalid login data'] }],
  },
  {
    id: 'wallet-harvesting',
    reason: 'look for several cryptocurrency wallets',
    tactic: 'credential-theft',
    attack: ['T1005'],
    severity: 'medium',
    needs: [
      {
        strings: [
          'wallet.dat',
          'exodus.wallet',
          'Electrum\\wallets',
          '.electrum/wallets',
          'Ethereum\\keystore',
          '.ethereum/keystore',
          'atomic\\Local Storage',
          'com.liberty.jaxx',
        ],
        atLeast: 3,
      },
    ],
    examples: [{ strings: ['wallet.dat', 'exodus.wallet', 'com.liberty.jaxx'] }, { strings: ['wallet.dat'] }],
  },
  {
    id: 'chat-upload',
    reason: 'send data to a chat service through a bot or a webhook',
    tactic: 'remote-control',
    attack: ['T1567.004', 'T1102'],
    severity: 'info',
    needs: [{ strings: ['api.telegram.org/bot', 'discord.com/api/webhooks', 'discordapp.com/api/webhooks'] }],
    examples: [{ strings: ['api.telegram.org/bot%s'] }, { strings: ['Join us at discord.com/invite'] }],
  },
  {
    id: 'ransom-note',
    reason: 'demand payment for encrypted files',
    tactic: 'impact',
    attack: ['T1486', 'T1657'],
    severity: 'medium',
    needs: [
      {
        strings: [
          'files have been encrypted',
          'files are encrypted',
          'files were encrypted',
          'files has been encrypted',
          'decrypt your files',
          'data has been encrypted',
        ],
      },
      { strings: ['bitcoin', 'monero', 'ransom', 'tor browser', '.onion', ' BTC '] },
    ],
    examples: [
      { strings: ['To decrypt your files', 'send bitcoin'] },
      { strings: ['All files are encrypted before upload'] },
    ],
  },
  {
    id: 'coin-mining',
    reason: 'mine cryptocurrency',
    tactic: 'impact',
    attack: ['T1496'],
    severity: 'medium',
    needs: [
      { strings: ['stratum+tcp://', 'stratum+ssl://', 'mining.subscribe'] },
      { strings: ['hashrate', 'cryptonight', 'randomx', 'donate-level', 'xmrig'] },
    ],
    examples: [{ strings: ['stratum+tcp://', 'hashrate'] }, { strings: ['NTP stratum 2'] }],
  },
];
