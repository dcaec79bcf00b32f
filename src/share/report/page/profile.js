// A tree of calls, and sums over it. flame_tree.cpp writes what this reads.

class NumberStream {
  constructor(base64) {
    this.bytes = atob(base64);
    this.at = 0;
  }

  get isAtEnd() {
    return this.at >= this.bytes.length;
  }

  next() {
    for (let number = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes.charCodeAt(this.at++);
      number += (byte & 127) * scale;
      if (!(byte & 128)) return number;
    }
  }
}

// Nodes are numbered so that each comes before its callees. Node 0 stands for all samples.
class CallTree {
  constructor(source) {
    this.source = source;
    this.functions = source.functions.map(([name, module, group, short = name]) => (
      {name, short, module: source.modules[module], group: source.groups[group]}));
    this.formatAmount = formatterOf(source.unit, source.resolution);
    const size = this.size = source.boxes;
    this.functionOf = new Int32Array(size).fill(-1);
    this.isInlined = new Uint8Array(size);
    this.parent = new Int32Array(size);
    // The node after each one's last callee.
    this.end = new Int32Array(size).fill(size);
    // Whether no caller is the same function, so that recursion counts once.
    this.isOutermost = new Uint8Array(size);

    const shape = new NumberStream(source.shape);
    const onStack = new Int32Array(this.functions.length);
    for (let node = 1; node < size; node++) {
      const word = shape.next();
      let parent = node - 1;
      for (let steps = shape.next(); steps > 0; steps--, parent = this.parent[parent]) {
        this.end[parent] = node;
        onStack[this.functionOf[parent]]--;
      }
      this.parent[node] = parent;
      this.functionOf[node] = word >> 1;
      this.isInlined[node] = word & 1;
      this.isOutermost[node] = onStack[word >> 1]++ === 0;
    }
  }

  // Such as "/src/parser.c:12 and other lines", if that is known.
  lineOf(node) {
    if (!this.source.lines || !node) return '';
    if (!this.fileOf) this.decodeLines();
    const line = this.lineWords[node];
    const file = this.source.files[this.fileOf[node]];
    return file && `${file}:${Math.floor(line / 2)}${line % 2 ? ' and other lines' : ''}`;
  }

  decodeLines() {
    const stream = new NumberStream(this.source.lines);
    const lastNodeOf = new Int32Array(this.functions.length);
    this.fileOf = new Int32Array(this.size);
    this.lineWords = new Uint32Array(this.size);
    for (let node = 1; node < this.size; node++) {
      const file = stream.next();
      const last = lastNodeOf[this.functionOf[node]];
      this.fileOf[node] = file ? file - 1 : this.fileOf[last];
      this.lineWords[node] = file ? stream.next() : this.lineWords[last];
      lastNodeOf[this.functionOf[node]] = node;
    }
  }

  decodeAmounts(base64) {
    const stream = new NumberStream(base64);
    const amounts = new Float64Array(this.size);
    for (let node = 1; node < this.size; node++) amounts[node] = stream.next();
    return amounts;
  }

  // `self` has the samples that end in each node.
  weigh(self) {
    const total = self.slice();
    for (let node = this.size - 1; node > 0; node--) total[this.parent[node]] += total[node];
    return {self, total};
  }

  byFunction(weights) {
    const rows = this.functions.map(({name, short, module}, id) => ({id, name, short, module, self: 0, total: 0}));
    for (let node = 1; node < this.size; node++) {
      const row = rows[this.functionOf[node]];
      row.self += weights.self[node];
      if (this.isOutermost[node]) row.total += weights.total[node];
    }
    return rows.filter(row => row.total > 0 && row.name !== '[truncated]');
  }

  // The samples whose stack has one of those functions.
  matchedTotal(weights, isMatched) {
    let sum = 0;
    for (let node = 1; node < this.size;) {
      const matches = isMatched[this.functionOf[node]];
      if (matches) sum += weights.total[node];
      node = matches ? this.end[node] : node + 1;
    }
    return sum;
  }

  // Empty unless the counts are samples that stand for time.
  timeOf(amount) {
    return this.source.interval > 0 ? formatDuration(amount * this.source.interval) : '';
  }

  // 120 samples, 1.20 s
  describeAmount(amount) {
    const text = this.formatAmount(amount);
    if (this.source.unit === 'events') return `${text} ${this.source.title.toLowerCase()}`;
    if (this.source.unit !== 'samples') return text;
    return [`${text} sample${text === '1' ? '' : 's'}`, this.timeOf(amount)].filter(Boolean).join(', ');
  }
}
