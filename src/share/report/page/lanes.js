// The samples of a thread, or the heap of a process, over time. timeline.cpp writes what this reads.

// What a selection knows a thread by, in every measure.
const keyOfThread = ({pid, id, name}) => `${pid}.${id || name}`;

// A thread's samples, in the order of their slots.
class Lane {
  constructor(source, slots) {
    Object.assign(this, source);
    this.label = this.id ? `${this.name} (${this.id})` : this.name || 'no thread';
    this.key = keyOfThread(this);
    this.nodes = [];
    this.counts = [];
    // For each slot and for the end: how many entries, and how many samples, come before it.
    this.entriesBefore = new Uint32Array(slots + 1);
    this.samplesBefore = new Float64Array(slots + 1);
    const stream = new NumberStream(source.samples);
    for (let slot = 0; !stream.isAtEnd;) {
      slot += stream.next();
      const entries = this.entriesBefore[slot + 1] = stream.next();
      for (let entry = 0, node = 0; entry < entries; entry++) {
        const word = stream.next();
        const count = word & 1 ? stream.next() : 1;
        this.nodes.push(node += word >> 1);
        this.counts.push(count);
        this.samplesBefore[slot + 1] += count;
      }
    }
    for (let slot = 1; slot <= slots; slot++) {
      this.entriesBefore[slot] += this.entriesBefore[slot - 1];
      this.samplesBefore[slot] += this.samplesBefore[slot - 1];
    }
  }

  // A whole process may be picked too, by its id alone.
  isPickedBy(key) {
    return key === this.key || key === String(this.pid);
  }

  // How high its bar is in that stretch.
  levelIn(from, to) {
    return this.samplesIn(from, to) / (to - from);
  }

  samplesIn(from, to) {
    return this.samplesBefore[to] - this.samplesBefore[from];
  }

  addTo(self, from, to) {
    for (let at = this.entriesBefore[from]; at < this.entriesBefore[to]; at++) self[this.nodes[at]] += this.counts[at];
  }
}

// A range has one snapshot of a process: its last, unless the process had left by the end of the range.
class HeapLane extends Lane {
  constructor(source, slots) {
    super(source, slots);
    this.label = `${this.process} (pid ${this.pid})`;
    this.key = String(this.pid);
  }

  isPickedBy(key) {
    return key.split('.')[0] === this.key;
  }

  slotsThatCount(from, to) {
    const [slot, reach] = this.snapshots.findLast(([at]) => at < to) ?? [-1];
    return slot >= from && to <= reach ? [slot, slot + 1] : [0, 0];
  }

  levelIn(from, to) {
    return this.samplesIn(0, to);
  }

  samplesIn(from, to) {
    return super.samplesIn(...this.slotsThatCount(from, to));
  }

  addTo(self, from, to) {
    super.addTo(self, ...this.slotsThatCount(from, to));
  }
}
