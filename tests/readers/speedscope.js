// Opens a file with speedscope's own importers, and prints {profile: {folded stack: weight}}.
//   node speedscope.js NODE_MODULES FILE
// The package is a browser app, so it runs here against a stand-in page, and stops short of drawing.
const fs = require('fs');
const path = require('path');
const vm = require('vm');

const [modules, file] = process.argv.slice(2);
const folder = path.join(modules, 'speedscope/dist/release');
const name = fs.readdirSync(folder).find(each => /^speedscope-.*\.js$/.test(each));
const source = fs.readFileSync(path.join(folder, name), 'utf8');
const importers = source.match(/\(await (\w+)\)\.importProfilesFromArrayBuffer/)[1];
const start = source.lastIndexOf('console.log(`speedscope v');

const anything = new Proxy(function () {}, {
  get: (_, key) => (key === Symbol.toPrimitive ? () => '' : key === 'then' ? undefined : anything),
  apply: () => anything,
  construct: () => anything,
});
const page = {
  console: {log() {}, warn: console.error, error: console.error},
  TextDecoder, TextEncoder, URL, setTimeout, clearTimeout, ArrayBuffer, Uint8Array,
  document: anything, navigator: {platform: '', userAgent: ''}, matchMedia: anything,
  localStorage: {getItem: () => null}, location: {hash: '', protocol: 'file:'},
  addEventListener() {},
};
page.window = page.self = page;
vm.runInNewContext(`${source.slice(0, start)}window.importers=${importers}})()`, page);

function stacksOf(profile) {
  const stacks = {};
  const open = [];
  let last = 0;
  const advance = value => {
    const stack = open.join(';');
    if (open.length && value > last) stacks[stack] = (stacks[stack] || 0) + value - last;
    last = value;
  };
  profile.forEachCall(
    (node, value) => (advance(value), open.push(node.frame.name)),
    (node, value) => (advance(value), open.pop()));
  return stacks;
}

(async () => {
  const bytes = Uint8Array.from(fs.readFileSync(file)).buffer;
  const group = await (await page.importers).importProfilesFromArrayBuffer(path.basename(file), bytes);
  const profiles = group.profiles.map(profile => [profile.getName(), stacksOf(profile)]);
  console.log(JSON.stringify(Object.fromEntries(profiles)));
})();
