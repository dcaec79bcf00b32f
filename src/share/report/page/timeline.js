// CPU, memory and a lane for each thread, over time. timeline.cpp writes what this reads.

const LANE = 20;
const CHART = 46;
const AXIS = 20;

// A thread's samples, in the order of their slots.
class Lane {
  constructor(source, slots) {
    Object.assign(this, source);
    this.label = this.id ? `${this.name} (${this.id})` : this.name || 'no thread';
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

  samplesIn(from, to) {
    return this.samplesBefore[to] - this.samplesBefore[from];
  }

  addTo(self, from, to) {
    for (let at = this.entriesBefore[from]; at < this.entriesBefore[to]; at++) self[this.nodes[at]] += this.counts[at];
  }
}

class Timeline {
  // `cpu` is the profile whose samples give the chart of CPU, if they stand for time.
  constructor(source, cpu, tools, onChange) {
    Object.assign(this, source, {cpu, onChange, from: 0, to: source.slots});
    this.fields = ['From', 'To'].map(label => make('input.seconds', {
      'type': 'number', 'step': this.slot / 1e9, 'min': this.secondsAt(0), 'max': this.secondsAt(this.slots),
      'aria-label': `${label}, in seconds`, 'change': () => this.readFields(),
    }));
    this.resetButton = make('button', {click: () => this.reset()}, 'Reset');
    this.charts = make('canvas', {'role': 'img', 'aria-label': 'CPU and memory over time'});
    this.lanesCanvas = make('canvas', {'role': 'img', 'aria-label': 'The samples of each thread over time'});
    this.chartLabels = make('div.labels');
    this.laneLabels = make('div.labels', {'role': 'group', 'aria-label': 'Threads', 'keydown': event => this.onKey(event)});
    this.shades = [];
    const plot = canvas => {
      const shade = make('div.range');
      this.shades.push(shade);
      return make('div.plot', {pointerdown: event => this.drag(event)}, canvas, shade);
    };
    this.summary = make('p.status', {'aria-live': 'polite'});
    this.window = make('div.timeline', {}, make('div.charts', {}, this.chartLabels, plot(this.charts)),
                       make('div.lanes', {}, this.laneLabels, plot(this.lanesCanvas)));
    const range = make('span.fields', {}, this.fields[0], ' to ', this.fields[1], ' s');
    this.element = section('Timeline', [...tools, range, this.resetButton], this.window, this.summary);
    theme.painters.push(() => this.paint());
  }

  show(profile) {
    this.profile = profile;
    const hasProcesses = new Set(profile.lanes.map(lane => lane.pid)).size > 1;
    this.laneLabels.replaceChildren(...profile.lanes.map((lane, index) => {
      lane.check = make('input', {type: 'checkbox', tabindex: index ? -1 : 0, change: () => this.update()});
      lane.share = make('small');
      const process = hasProcesses && lane.process && lane.process !== lane.name ? `${lane.process} · ` : '';
      const title = `${lane.label}, of ${lane.process} (pid ${lane.pid})`;
      return make('label', {title}, lane.check, make('span', {}, process + lane.label), lane.share);
    }));
    this.update();
  }

  get picked() {
    return this.profile.lanes.filter(lane => lane.check.checked);
  }

  // One stop for the Tab key, however many threads there are.
  onKey(event) {
    const row = event.target.parentElement;
    const next = {ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling}[event.key];
    if (!next) return;
    event.preventDefault();
    next.firstElementChild.focus();
  }

  // To all threads or the one with that label, and to all of the time or that in nanoseconds.
  reset(label, [from, to] = [-Infinity, Infinity]) {
    for (const lane of this.profile.lanes) lane.check.checked = lane.label === label;
    this.setRange(Math.floor((from - this.start) / this.slot), Math.ceil((to - this.start) / this.slot));
  }

  secondsAt(slot) {
    return (this.start + slot * this.slot) / 1e9;
  }

  readFields() {
    const [from, to] = this.fields.map(field => Math.round((field.valueAsNumber * 1e9 - this.start) / this.slot));
    this.setRange(from || 0, Number.isNaN(to) ? this.slots : to);
  }

  setRange(from, to) {
    this.from = clamp(from, 0, this.slots - 1);
    this.to = clamp(to, this.from + 1, this.slots);
    this.update();
  }

  // A click without a drag takes the whole recording again.
  drag(down) {
    if (down.button !== 0) return;
    const plot = down.currentTarget;
    const bounds = plot.getBoundingClientRect();
    const slotAt = event => (event.clientX - bounds.left) / bounds.width * this.slots;
    const select = event => {
      const [from, to] = [slotAt(down), slotAt(event)].sort((left, right) => left - right);
      if (Math.abs(event.clientX - down.clientX) < 3) this.setRange(0, this.slots);
      else this.setRange(Math.floor(from), Math.ceil(to));
    };
    plot.setPointerCapture(down.pointerId);
    plot.onpointermove = select;
    plot.onpointerup = select;
    plot.onlostpointercapture = () => plot.onpointermove = plot.onpointerup = null;
  }

  update() {
    const {from, to, picked, profile: {tree, lanes}} = this;
    const isWhole = from === 0 && to === this.slots;
    [this.fields[0].value, this.fields[1].value] = [this.secondsAt(from), this.secondsAt(to)];
    this.resetButton.disabled = isWhole && picked.length === 0;
    for (const shade of this.shades) {
      shade.hidden = isWhole;
      shade.style.left = `${100 * from / this.slots}%`;
      shade.style.width = `${100 * (to - from) / this.slots}%`;
    }
    const inRange = lanes.reduce((sum, lane) => sum + lane.samplesIn(from, to), 0);
    for (const lane of lanes) lane.share.textContent = formatShare(lane.samplesIn(from, to), inRange);

    const self = new Float64Array(tree.size);
    for (const lane of picked.length ? picked : lanes) lane.addTo(self, from, to);
    const weights = tree.weigh(self);
    const filters = [
      tree.source.flag, from > 0 && `--begin ${this.secondsAt(from)}s`, to < this.slots && `--end ${this.secondsAt(to)}s`,
      ...picked.map(lane => lane.id && `--thread ${lane.id}`),
    ].filter(Boolean).join(' ');
    const all = lanes.reduce((sum, lane) => sum + lane.samplesIn(0, this.slots), 0);
    const amount = tree.describeAmount(weights.total[0]);
    this.summary.replaceChildren(...this.resetButton.disabled ?
      [`${amount}. Drag across a range, or tick threads, to look at only those.`] :
      [`${amount}, ${formatShare(weights.total[0], all)} of all. As filters: `, make('code', {}, filters)]);
    const state = picked.map(lane => lane.label).join();
    if (this.painted?.[0] !== lanes || this.painted[1] !== state) this.paint();
    this.painted = [lanes, state];
    this.onChange({tree, weights});
  }

  // Stretches of slots that are wide enough to see, and to hold a few samples.
  columns(width, interval) {
    const wanted = Math.max(3 * this.slots / width, Math.min(16 * interval / this.slot, this.slots / 40));
    const count = Math.max(Math.floor(this.slots / Math.ceil(wanted)), 1);
    return Array.from({length: count}, (_, at) => [at, at + 1].map(edge => Math.round(edge * this.slots / count)));
  }

  // A series is a list of [first slot, slot after the last, value].
  series(width) {
    // A load is that since the reading before, so the first says nothing.
    const spans = readings => readings.slice(1).map(([slot, value], at) => [readings[at][0] + 1, slot + 1, value]);
    const interval = this.cpu?.tree.source.interval;
    const cpu = !interval ? spans(this.load) : this.columns(width, interval).map(([from, to]) => {
      const samples = this.cpu.lanes.reduce((sum, lane) => sum + lane.samplesIn(from, to), 0);
      return [from, to, samples * interval / ((to - from) * this.slot)];
    });
    const memory = this.memory.map(([slot, value]) => [slot, slot + 1, value]);
    return [
      {label: 'CPU', points: cpu, colour: 'accent', format: value => `${value.toFixed(value < 0.1 ? 2 : 1)} processors`},
      {label: 'Memory', points: memory, colour: 'memory', format: formatSize, isLine: true},
      ...this.events.map(({name, slots}) => this.eventSeries(name, slots)),
    ].filter(({points}) => points.length > 0);
  }

  // The longest in each slot, or for events without a duration their number.
  eventSeries(label, slots) {
    const count = formatCount(slots.reduce((sum, [, events]) => sum + events, 0));
    const isTimed = slots.some(([, , longest]) => longest > 0);
    const points = slots.map(([slot, events, longest]) => [slot, slot + 1, isTimed ? longest : events]);
    const format = peak => `${isTimed ? formatDuration(peak) : formatCount(peak)}, of ${count} events`;
    return {label, points, colour: 'warning', format, isBars: true};
  }

  paint() {
    const width = this.charts.clientWidth;
    const series = this.series(width);
    for (const each of series) each.peak = each.points.reduce((peak, point) => Math.max(peak, point[2]), 0);
    this.chartLabels.replaceChildren(...series.map(
      ({label, format, peak}) => make('div.chart', {}, make('b', {}, label), make('small', {}, `peak ${format(peak)}`))));
    this.window.style.maxHeight = `${270 + series.length * CHART}px`;
    const context = freshContext(this.charts, width, AXIS + series.length * CHART);
    const scale = width / this.slots;
    this.paintAxis(context, width, AXIS + series.length * CHART);
    series.forEach((each, index) => this.paintChart(context, each, scale, AXIS + (index + 1) * CHART - 2));
    context.fillStyle = theme.colour('alarm');
    for (const slot of this.crashes) context.fillRect(Math.min((slot + 0.5) * scale, width - 2), 0, 2, 999);
    this.paintLanes(width, scale);
  }

  paintAxis(context, width, height) {
    const [first, last] = [this.secondsAt(0), this.secondsAt(this.slots)];
    const least = (last - first) * 90 / width;
    const step = [1, 2, 5, 10].map(factor => factor * 10 ** Math.floor(Math.log10(least))).find(size => size >= least);
    context.font = FONT;
    for (let tick = Math.ceil(first / step); tick * step < last; tick++) {
      const x = Math.round((tick * step - first) / (last - first) * width);
      context.fillStyle = theme.colour('line');
      context.fillRect(x, 4, 1, height);
      context.fillStyle = theme.colour('muted');
      if (x < width - 44) context.fillText(`${Number((tick * step).toPrecision(9))} s`, x + 5, AXIS / 2 + 1);
    }
  }

  paintChart(context, {points, peak, colour, isLine, isBars}, scale, base) {
    const heightOf = value => base - (peak > 0 ? value / peak : 0) * (CHART - 8);
    context.strokeStyle = context.fillStyle = theme.colour(colour);
    if (isBars) {
      for (const [slot, , value] of points) {
        context.fillRect(slot * scale, base, Math.max(scale, 1), Math.min(heightOf(value) - base, -1));
      }
      return;
    }
    context.beginPath();
    for (const [from, to, value] of points) {
      if (!isLine || points.length === 1) context.lineTo(from * scale, heightOf(value));
      context.lineTo(to * scale, heightOf(value));
    }
    context.lineWidth = 1.5;
    context.stroke();
    context.lineTo(points.at(-1)[1] * scale, base);
    context.lineTo(points[0][isLine && points.length > 1 ? 1 : 0] * scale, base);
    context.globalAlpha = 0.2;
    context.fill();
    context.globalAlpha = 1;
  }

  // A full bar is one busy processor, or where samples stand for no time, the busiest stretch of any thread.
  paintLanes(width, scale) {
    const {lanes, tree: {source: {interval}}} = this.profile;
    const context = freshContext(this.lanesCanvas, width, lanes.length * LANE);
    const columns = this.columns(width, interval || 20e6);
    const rates = lanes.map(lane => columns.map(([from, to]) => lane.samplesIn(from, to) / (to - from)));
    const full = interval ? this.slot / interval : rates.flat().reduce((most, rate) => Math.max(most, rate), 0);
    const hasPicks = this.picked.length > 0;
    const [track, accent, muted] = ['track', 'accent', 'muted'].map(theme.colour);
    lanes.forEach((lane, index) => {
      const base = (index + 1) * LANE - 2;
      context.fillStyle = track;
      context.fillRect(0, base - LANE + 4, width, LANE - 4);
      context.fillStyle = hasPicks && !lane.check.checked ? muted : accent;
      context.globalAlpha = hasPicks && !lane.check.checked ? 0.35 : 0.8;
      columns.forEach(([from, to], at) => {
        const height = clamp(rates[index][at] / full * (LANE - 4), 1.5, LANE - 4);
        const x = Math.round(from * scale);
        if (rates[index][at] > 0) context.fillRect(x, base - height, Math.round(to * scale) - x, height);
      });
      context.globalAlpha = 1;
    });
  }
}
