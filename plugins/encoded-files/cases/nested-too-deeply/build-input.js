export default function buildInput() {
  let content = 'Meet me at the usual place.';
  for (let layer = 0; layer < 12; layer++) content = Buffer.from(content).toString('base64');
  return { name: 'note.txt', content };
}
