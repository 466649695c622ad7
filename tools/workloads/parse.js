const util = require('util'), vm = require('vm'), zlib = require('zlib');
const tree = n => n ? { n, left: tree(n - 1), right: [tree(n >> 2)] } : 'leaf';
for (let i = 0; process.cpuUsage().user < process.argv[2] * 1e6; i++) {
  const text = util.inspect(JSON.parse(JSON.stringify(tree(14))), { depth: null });
  util.isDeepStrictEqual(vm.runInThisContext(`(${text}) // ${i}`), tree(14));
  zlib.gzipSync(text);
}
