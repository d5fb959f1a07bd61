export default () => ({ name: 'a.html', content: '<form action="https://a.example/"><input type="password"></form>' });
