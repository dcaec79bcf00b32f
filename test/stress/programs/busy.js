// What node does with threads, children, signals, sockets and the faults of WebAssembly.
const {execFileSync, spawn} = require('child_process');
const {once} = require('events');
const http = require('http');
const {promisify} = require('util');
const {Worker, isMainThread, parentPort} = require('worker_threads');

// Exports load(address), which reads its one page of memory without a check of its own.
const kReader = Buffer.from(
    '0061736d0100000001060160017f017f030201000503010001070801046c6f616400000a0901070020002802000b', 'hex');

function faults() {
  const {load} = new WebAssembly.Instance(new WebAssembly.Module(kReader)).exports;
  const descend = () => descend() + 1;
  let caught = 0;
  for (let round = 0; round < 20000; round++) {
    try {
      round % 100 === 0 ? descend() : load(round * 7);
    } catch {
      caught++;
    }
  }
  return caught;
}

async function main() {
  console.log(await Promise.all([1, 2, 3, 4].map(() => once(new Worker(__filename), 'message'))), faults());

  const derive = promisify(require('crypto').pbkdf2);
  const keys = await Promise.all([1, 2, 3, 4, 5, 6].map(salt => derive('key', `${salt}`, 200000, 8, 'sha256')));
  console.log(keys.map(key => key.toString('hex')));

  const alive = setInterval(() => {}, 1000);
  for (const signal of ['SIGURG', 'SIGUSR2']) {
    let count = 0;
    process.on(signal, () => count++);
    faults();
    process.kill(process.pid, signal);
    await once(process, signal);
    console.log(signal, count);
  }
  clearInterval(alive);

  console.log(execFileSync(process.execPath, ['-p', '6 * 7'], {env: {}}).toString());
  console.log(await Promise.all([3, 4, 5].map(status => once(spawn('sh', ['-c', `exit ${status}`]), 'exit'))));

  const server = http.createServer((request, reply) => reply.end(request.url)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  let bytes = 0;
  for (let number = 0; number < 1000; number++) {
    const [reply] = await once(http.get(`http://127.0.0.1:${server.address().port}/${number}`), 'response');
    for await (const part of reply) bytes += part.length;
  }
  server.close();
  console.log(bytes);
}

isMainThread ? main() : parentPort.postMessage(faults());
