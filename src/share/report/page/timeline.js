// The timeline picks samples: a range of slots, some threads, and perhaps an earlier range to compare with.

// A process's title often begins with its thread's name, and what tells it from the others comes after that.
function laneText({label, process, name, id}, hasProcesses) {
  if (!hasProcesses || !process || label.startsWith(process)) return label;
  return name && process.startsWith(`${name}: `) ? `${id}: ${process.slice(name.length + 2)}` : `${label} · ${process}`;
}

class Timeline {
  // `onChange` gets a view for the flame graph.
  constructor(source, profiles, tools, onChange) {
    // `picked` has the keys of lanes. It outlasts a measure that lacks them.
    Object.assign(this, {onChange, slots: source.slots, from: 0, to: source.slots, picked: [], before: null, hidesIdle: false});
    const charts = this.charts = new Charts(source, profiles);
    this.fields = ['From', 'To'].map(label => make('input.seconds', {
      'type': 'number', 'step': charts.slot / 1e9, 'min': charts.secondsAt(0), 'max': charts.secondsAt(this.slots),
      'aria-label': `${label}, in seconds`, 'change': () => this.readFields(),
    }));
    this.idleButton = toggleButton('Hide idle', hidesIdle => this.change({hidesIdle}));
    this.idleButton.title = 'Leave out the threads that only slept in one place';
    this.compareButton = toggleButton('Compare', pressed => this.change({before: pressed ? [this.from, this.to] : null}));
    this.compareButton.title = 'Pick a range, press this, and pick a second range to see what changed';
    this.resetButton = make('button', {click: () => this.change({from: 0, to: this.slots, picked: [], before: null, hidesIdle: false})}, 'Reset');
    this.laneLabels = make('div.labels', {'role': 'group', 'aria-label': 'Threads', 'keydown': event => this.onKey(event)});
    const plot = canvas => make('div.plot', {pointerdown: event => this.drag(event)}, canvas, make('div.range'), make('div.before'));
    this.summary = make('p.status', {'aria-live': 'polite'});
    this.window = make('div.timeline', {}, make('div.charts', {}, charts.labels, plot(charts.canvas)),
                       make('div.lanes', {}, this.laneLabels, plot(charts.lanesCanvas)));
    const range = make('span.fields', {}, this.fields[0], ' to ', this.fields[1], ' s');
    this.element = section('Timeline', [...tools, this.idleButton, range, this.compareButton, this.resetButton], this.window, this.summary);
    theme.painters.push(() => this.profile && this.paint());
  }

  save() {
    const text = range => range.map(slot => this.charts.secondsAt(slot)).join('_');
    return {
      range: this.isWhole ? '' : text([this.from, this.to]),
      before: this.before && text(this.before),
      threads: this.picked.map(key => key.replaceAll('%', '%25').replaceAll('*', '%2A')).join('*'),
      idle: this.hidesIdle && 'hidden',
    };
  }

  // Call show() next.
  load({range, before, threads, idle}) {
    const slotsOf = text => text && this.slotsOf(...text.split('_').map(Number));
    [this.from, this.to] = slotsOf(range) || [0, this.slots];
    this.before = slotsOf(before) || null;
    this.picked = threads ? threads.split('*').map(key => key.replaceAll('%2A', '*').replaceAll('%25', '%')) : [];
    this.hidesIdle = idle === 'hidden';
  }

  show(profile) {
    this.profile = profile;
    this.update();
  }

  change(settings) {
    Object.assign(this, settings).update();
    address.note();
  }

  get isWhole() {
    return this.from === 0 && this.to === this.slots;
  }

  get lanes() {
    return this.profile.lanes.filter(lane => !(this.hidesIdle && lane.isIdle));
  }

  isPicked(lane) {
    return this.picked.some(key => lane.isPickedBy(key));
  }

  // From seconds. Null unless they are in order.
  slotsOf(from, to) {
    const [first, last] = [from, to].map(seconds => Math.round((seconds * 1e9 - this.charts.start) / this.charts.slot));
    const start = clamp(first, 0, this.slots - 1);
    return from < to ? [start, clamp(last, start + 1, this.slots)] : null;
  }

  readFields() {
    const [from, to] = this.fields.map((field, at) => field.value ? field.valueAsNumber : this.charts.secondsAt(at * this.slots));
    const range = this.slotsOf(from, to);
    if (range) this.change({from: range[0], to: range[1]});
    else this.summary.replaceChildren(make('span.loss', {}, `${from} s is not before ${to} s, so the range stays as it was.`));
  }

  // A click without a drag takes the whole recording again.
  drag(down) {
    if (down.button !== 0) return;
    const plot = down.currentTarget;
    const bounds = plot.getBoundingClientRect();
    const slotAt = event => (event.clientX - bounds.left) / bounds.width * this.slots;
    const isDrag = event => Math.abs(event.clientX - down.clientX) >= (down.pointerType === 'touch' ? 10 : 3);
    const select = event => {
      const [from, to] = isDrag(event) ? [slotAt(down), slotAt(event)].sort((left, right) => left - right) : [0, this.slots];
      this.from = clamp(Math.floor(from), 0, this.slots - 1);
      this.to = clamp(Math.ceil(to), this.from + 1, this.slots);
      this.update();
    };
    plot.setPointerCapture(down.pointerId);
    plot.onpointermove = event => isDrag(event) && select(event);
    plot.onpointerup = plot.onpointercancel = event => {
      plot.onpointermove = plot.onpointerup = plot.onpointercancel = null;
      if (event.type === 'pointerup') select(event);
      address.note();
    };
  }

  // One stop for the Tab key, however many threads there are.
  onKey(event) {
    const row = event.target.parentElement;
    const next = {ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling}[event.key];
    if (!next) return;
    event.preventDefault();
    next.firstElementChild.focus();
  }

  onCheck() {
    const {lanes} = this;
    const elsewhere = this.picked.filter(key => !lanes.some(lane => lane.isPickedBy(key)));
    this.change({picked: [...elsewhere, ...lanes.filter(lane => lane.check.checked).map(lane => lane.key)]});
  }

  listLanes() {
    const {lanes} = this;
    const hasProcesses = new Set(lanes.map(lane => lane.pid)).size > 1;
    this.laneLabels.replaceChildren(...lanes.map((lane, index) => {
      lane.check = make('input', {type: 'checkbox', tabindex: index ? -1 : 0, change: () => this.onCheck()});
      lane.share = make('small');
      const title = lane.process ? `${lane.label}, of ${lane.process} (pid ${lane.pid})` : lane.label;
      return make(lane.isIdle ? 'label.muted' : 'label', {title}, lane.check, make('span', {}, laneText(lane, hasProcesses)), lane.share);
    }));
  }

  paint() {
    this.charts.paint();
    this.window.style.maxHeight = `${250 + this.charts.height}px`;
    this.charts.paintLanes(this.profile, this.lanes, lane => this.picked.length > 0 && !this.isPicked(lane));
  }

  showSelection() {
    const {from, to, lanes, profile, picked} = this;
    const listed = [profile, this.hidesIdle];
    const isListed = listed.every((part, at) => part === this.listed?.[at]);
    if (!isListed) this.listLanes();
    if (!isListed || picked !== this.painted) this.paint();
    Object.assign(this, {listed, painted: picked});
    [this.fields[0].value, this.fields[1].value] = [from, to].map(slot => this.charts.secondsAt(slot));
    this.idleButton.hidden = !profile.lanes.some(lane => lane.isIdle);
    this.idleButton.press(this.hidesIdle);
    this.compareButton.disabled = this.isWhole && !this.before;
    this.compareButton.press(Boolean(this.before));
    this.resetButton.disabled = this.isWhole && picked.length === 0 && !this.before && !this.hidesIdle;
    for (const [selector, range] of [['.range', !this.isWhole && [from, to]], ['.before', this.before]]) {
      for (const shade of this.window.querySelectorAll(selector)) {
        shade.hidden = !range;
        if (range) Object.assign(shade.style, {left: `${100 * range[0] / this.slots}%`, width: `${100 * (range[1] - range[0]) / this.slots}%`});
      }
    }
    const inRange = sumOf(lanes, lane => lane.samplesIn(from, to));
    for (const lane of lanes) {
      lane.share.textContent = formatShare(lane.samplesIn(from, to), inRange);
      lane.check.checked = this.isPicked(lane);
    }
  }

  // The options that pick the checked threads, also those that have no lane in this measure.
  pickingOptions() {
    const checked = this.profile.lanes.filter(lane => this.isPicked(lane));
    if (checked.length > 0) return checked.map(lane => lane.filter);
    const isHeap = this.profile.tree.source.name === 'live';
    return this.picked.map(key => /^(\d+)(?:\.(\d+)$)?/.exec(key) ?? []).map(
      ([, pid, id]) => id && !isHeap ? `--thread ${id}` : `--process ${pid}`);
  }

  // The page's own filters stay, but for those that the selection narrows.
  command(name, times, replaced) {
    const picks = this.pickingOptions();
    const dropped = [...replaced, ...picks.map(pick => pick.split(' ')[0])];
    const kept = data.filters.filter(filter => !dropped.includes(filter.split(' ')[0]));
    const idle = this.lanes.length < this.profile.lanes.length && '--hide-idle';
    const words = [name, this.profile.tree.source.flag, ...kept, idle, ...times, ...picks, data.files];
    return make('code', {}, words.filter(Boolean).join(' '));
  }

  selfIn(from, to) {
    const self = new Float64Array(this.profile.tree.size);
    for (const lane of this.lanes) {
      if (this.picked.length === 0 || this.isPicked(lane)) lane.addTo(self, from, to);
    }
    return self;
  }

  update() {
    this.showSelection();
    this.onChange(this.before ? this.comparison() : this.selection());
  }

  selection() {
    const {from, to, profile: {tree, lanes}} = this;
    const weights = tree.weigh(this.selfIn(from, to));
    const times = [from > 0 && `--begin ${this.charts.secondsAt(from)}s`, to < this.slots && `--end ${this.charts.secondsAt(to)}s`].filter(Boolean);
    const isHeap = tree.source.name === 'live';
    const share = isHeap ? ' in the last snapshot of the range' :
      `, ${formatShare(weights.total[0], sumOf(lanes, lane => lane.samplesIn(0, this.slots)))} of all`;
    const amount = tree.describeAmount(weights.total[0]);
    const lacksPicks = this.picked.length > 0 && !this.lanes.some(lane => this.isPicked(lane));
    this.summary.replaceChildren(
      this.resetButton.disabled ? `${amount}. Drag across a range, or check ${isHeap ? 'processes' : 'threads'}, to look at only those. ` :
      lacksPicks ? `${amount}: the checked threads have none in this measure. ` : `${amount}${share}. `,
      this.command('nfr view hot-methods', times, times.map(time => time.split(' ')[0])));
    return {tree, weights};
  }

  // As `nfr diff` does, it scales the later range to the length of the earlier. A heap is no sum over time.
  comparison() {
    const {tree} = this.profile;
    const {source} = tree;
    const {first, last} = this.charts;
    const [earlier, later] = [this.before, [this.from, this.to]].map(
      range => range.map(slot => clamp(this.charts.secondsAt(slot), first / 1e9, last / 1e9)));
    const scale = source.name === 'live' ? 1 : (earlier[1] - earlier[0]) / (later[1] - later[0]);
    const before = this.selfIn(...this.before);
    const both = this.selfIn(this.from, this.to).map((amount, node) => before[node] + scale * amount);
    const view = {tree, weights: tree.weigh(both), before: tree.weigh(before)};
    const deviations = Math.max(3, Math.sqrt(2 * Math.log(20 * (tree.byFunction(view.weights).length + 1))));
    view.style = new ChangeStyle(amount => tree.timeOf(amount) || tree.formatAmount(amount),
                                 {deviations, grainBefore: source.grain, grainAfter: source.grain * scale});
    const text = range => range.map(seconds => `${Number(seconds.toFixed(9))}s`).join('..');
    const isScaled = Math.abs(scale - 1) > 1e-6;
    this.summary.replaceChildren(...String(earlier) === String(later) ? ['Now drag across the range to compare with this one.'] : [
      `In all ${view.style.describeChange(view.weights.total[0], view.before.total[0])}${isScaled ? ', scaled to the length of the first range' : ''}. `,
      this.command('nfr diff', [`--before ${text(earlier)}`, `--after ${text(later)}`], ['--begin', '--end'])]);
    return view;
  }
}
