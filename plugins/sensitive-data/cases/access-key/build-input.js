export default () => ({ name: 'deploy.log', content: `using ${['AKIA', 'Q7LM2XV5RT4KP6ZN'].join('')}` });
