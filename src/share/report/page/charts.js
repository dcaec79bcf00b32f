// Draws the timeline: its axis, its charts and the bars of its lanes.

const AXIS = 20;
const BAR = 16;
const PLOT = 38;

class Charts {
  // `source` is the timeline's data.
  constructor(source, profiles) {
    Object.assign(this, source, {profiles});
    this.labels = make('div.labels');
    this.canvas = make('canvas', {'role': 'img', 'aria-label': 'CPU and memory over time'});
    this.lanesCanvas = make('canvas', {'role': 'img', 'aria-label': 'The samples of each thread over time'});
  }

  secondsAt(slot) {
    return (this.start + slot * this.slot) / 1e9;
  }

  // Stretches of slots that are wide enough to see, and to hold a few samples.
  columns(width, interval) {
    const wanted = Math.max(3 * this.slots / width, Math.min(16 * interval / this.slot, this.slots / 40));
    const count = Math.max(Math.floor(this.slots / Math.ceil(wanted)), 1);
    return Array.from({length: count}, (_, at) => [at, at + 1].map(edge => Math.round(edge * this.slots / count)));
  }

  // Each has points, which are [first slot, slot after the last, value].
  series(width) {
    const profileOf = name => this.profiles.find(({tree}) => tree.source.name === name);
    // How many threads were at it, where a count stands for that many nanoseconds.
    const threadsIn = (name, nanos, interval) => !profileOf(name) ? [] : this.columns(width, interval).map(([from, to]) => (
      [from, to, sumOf(profileOf(name).lanes, lane => lane.levelIn(from, to)) * nanos / this.slot]));
    const countOf = noun => value => `${value.toFixed(value < 0.1 ? 2 : 1)} ${noun}`;
    // A load is that since the reading before, so the first says nothing.
    const loads = this.load.slice(1).map(([slot, value], at) => [this.load[at][0] + 1, slot + 1, value]);
    const interval = profileOf('cpu')?.tree.source.interval;
    const heaps = profileOf('live')?.lanes ?? [];
    // A process that ends has a snapshot of its own, at which the others' heaps are not known.
    const steadiest = heaps.reduce((best, lane) => (lane.snapshots.length - best.length || lane.snapshots.at(-1)[0] - best.at(-1)[0]) > 0 ?
      lane.snapshots : best, []);
    const heap = steadiest.map(([slot]) => [slot, slot + 1, sumOf(heaps, lane => lane.samplesIn(0, slot + 1))]);
    const memory = this.memory.map(([slot, value]) => [slot, slot + 1, value]);
    return [
      {label: 'CPU', points: interval ? threadsIn('cpu', interval, interval) : loads, colour: 'accent', format: countOf('processors')},
      {label: 'Memory', points: memory, colour: 'memory', format: formatSize, isLine: true},
      {label: 'Live heap', points: heap, colour: 'memory', format: formatSize, isLine: true, hasDots: heap.length < 100},
      {label: 'Waiting for locks', points: threadsIn('locks', 1, 10e6), colour: 'alarm', format: countOf('threads')},
      {label: 'In slow I/O', points: threadsIn('io', 1, 0), colour: 'warning', format: countOf('threads')},
      ...this.events.map(({name, slots}) => this.eventSeries(name, slots)),
    ].filter(({points}) => points.length > 0);
  }

  // The longest in each slot, or for events without a duration their number.
  eventSeries(label, slots) {
    const count = formatCount(sumOf(slots, ([, events]) => events));
    const isTimed = slots.some(([, , longest]) => longest > 0);
    const points = slots.map(([slot, events, longest]) => [slot, slot + 1, isTimed ? longest : events]);
    const format = peak => `${isTimed ? formatDuration(peak) : formatCount(peak)}, of ${count} events`;
    return {label, points, colour: 'warning', format, isBars: true};
  }

  // The style sheet sets the height of a row, since a narrow page has each label above its graph.
  heightOf(row) {
    return parseFloat(getComputedStyle(page).getPropertyValue(`--${row}`));
  }

  paint() {
    const width = this.canvas.clientWidth;
    const series = this.series(width);
    for (const each of series) each.peak = each.points.reduce((peak, point) => Math.max(peak, point[2]), 0);
    this.labels.replaceChildren(...series.map(({label, format, peak}) => (
      make('div.chart', {title: label}, make('b', {}, label), make('small', {}, `peak ${format(peak)}`)))));
    const row = this.heightOf('chart');
    this.height = AXIS + series.length * row;
    const context = freshContext(this.canvas, width, this.height);
    const scale = width / this.slots;
    this.paintAxis(context, width, this.height);
    series.forEach((each, index) => this.paintChart(context, each, scale, AXIS + (index + 1) * row - 2));
    context.fillStyle = theme.colour('alarm');
    for (const slot of this.crashes) context.fillRect(Math.min((slot + 0.5) * scale, width - 2), 0, 2, this.height);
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

  paintChart(context, {points, peak, colour, isLine, isBars, hasDots}, scale, base) {
    const heightOf = value => base - (peak > 0 ? value / peak : 0) * PLOT;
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
    for (const [, to, value] of hasDots ? points : []) context.fillRect(to * scale - 3, heightOf(value) - 2, 4, 4);
  }

  // A full bar is one busy thread, or where counts stand for no time, the highest stretch of any lane.
  paintLanes({tree: {source: {unit, interval}}}, lanes, isDimmed) {
    const width = this.canvas.clientWidth;
    const row = this.heightOf('lane');
    const context = freshContext(this.lanesCanvas, width, lanes.length * row);
    const nanos = unit === 'nanoseconds' ? 1 : interval;
    const columns = this.columns(width, nanos || 20e6);
    const levels = lanes.map(lane => columns.map(([from, to]) => lane.levelIn(from, to)));
    const full = nanos ? this.slot / nanos : levels.flat().reduce((most, level) => Math.max(most, level), 0);
    const [track, accent, muted] = ['track', 'accent', 'muted'].map(theme.colour);
    const xOf = slot => Math.round(slot * width / this.slots);
    lanes.forEach((lane, index) => {
      const base = (index + 1) * row - 2;
      context.fillStyle = track;
      context.fillRect(0, base - BAR, width, BAR);
      context.fillStyle = isDimmed(lane) ? muted : accent;
      context.globalAlpha = isDimmed(lane) ? 0.35 : 0.8;
      columns.forEach(([from, to], at) => {
        const height = clamp(levels[index][at] / full * BAR, 1.5, BAR);
        if (levels[index][at] > 0) context.fillRect(xOf(from), base - height, xOf(to) - xOf(from), height);
      });
      context.globalAlpha = 1;
    });
  }
}
