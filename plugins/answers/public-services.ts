// Sites that take text in an address in order to search for it or draw it, and show their logs to no customer.
// Hosts where anyone can collect requests, such as forms, scripts and personal pages, must not be listed.

const HOSTS = [
  // Search, maps and reference
  String.raw`(?:(?:maps|translate|scholar|calendar|news|books|play|fonts|mail)\.)?google\.(?:com?\.)?[a-z]{2,3}`,
  String.raw`(?:maps|chart|fonts)\.googleapis\.com|(?:cn\.)?bing\.com|duckduckgo\.com|(?:map\.)?baidu\.com|yandex\.(?:ru|com)`,
  String.raw`search\.(?:brave|yahoo|naver)\.com|maps\.apple\.com|openstreetmap\.org|waze\.com|api\.mapbox\.com`,
  String.raw`[a-z-]{2,12}\.(?:m\.)?wiki(?:pedia|media)\.org|wolframalpha\.com|arxiv\.org|doi\.org|pubmed\.ncbi\.nlm\.nih\.gov`,
  String.raw`stackoverflow\.com|github\.com|gitlab\.com|npmjs\.com|pypi\.org|developer\.mozilla\.org`,
  String.raw`amazon\.(?:com?\.)?[a-z]{2,3}|ebay\.com|booking\.com|(?:img\.)?youtube\.com|open\.spotify\.com`,
  // Sharing
  String.raw`twitter\.com|x\.com|facebook\.com|linkedin\.com|reddit\.com|outlook\.(?:live|office)\.com`,
  // Badges, charts, formulas, diagrams and placeholders
  String.raw`(?:img\.)?shields\.io|(?:flat\.)?badgen\.net|quickchart\.io|image-charts\.com|api\.qrserver\.com`,
  String.raw`latex\.codecogs\.com|(?:render|camo)\.githubusercontent\.com|mermaid\.(?:ink|live)|kroki\.io|plantuml\.com`,
  String.raw`placehold\.co|via\.placeholder\.com|dummyimage\.com|ui-avatars\.com|api\.dicebear\.com|(?:secure\.)?gravatar\.com`,
  String.raw`(?:(?:source|images)\.)?unsplash\.com|(?:image\.)?pollinations\.ai|typescriptlang\.org`,
];
const PUBLIC_SERVICE = new RegExp(String.raw`^(?:www\.)?(?:${HOSTS.join('|')})$`);

export const isPublicService = ({ hostname }: URL): boolean => PUBLIC_SERVICE.test(hostname);
