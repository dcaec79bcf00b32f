// Computes in generated code until its input ends.

function hotLeaf(n) {
  return n < 2 ? n : hotLeaf(n - 1) + hotLeaf(n - 2);
}

function hotCaller() {
  hotLeaf(30);
  setImmediate(hotCaller);
}

process.stdin.on("end", () => process.exit()).resume();
hotCaller();
console.log(process.pid);
