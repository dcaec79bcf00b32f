// The page of `nfr report`: the timeline picks the samples that the flame graph and the table show.

const profiles = data.profiles.map(source => ({
  tree: new CallTree(source),
  lanes: source.lanes.map(lane => new (lane.snapshots ? HeapLane : Lane)(lane, data.timeline.slots)),
}));
const profileNamed = name => profiles.find(profile => profile.tree.source.name === name);

const flame = new FlameGraph({onSearch: () => table.paint()});
const table = new FunctionTable(flame);

function layoutOf({tree, weights}) {
  const all = weights.total[0];
  const columns = ['Self', 'Total'].map(heading => {
    const value = row => row[heading.toLowerCase()];
    const cell = row => make('span', {}, make('span.amount', {}, tree.formatAmount(value(row))),
      ...tree.timeOf(0) ? [make('span.time', {}, tree.timeOf(value(row)))] : [],
      make('span.share', {style: `--share:${100 * value(row) / all}%`}, formatShare(value(row), all)));
    return {heading, kind: tree.timeOf(0) && 'timed', value, cell};
  });
  return {columns, sorted: columns[0]};
}

const measureButtons = profiles.map(profile => toggleButton(profile.tree.source.title, () => {
  showProfile(profile);
  address.note();
}));
const ownLosses = make('p.loss');
const timeline = new Timeline(data.timeline, profiles, profiles.length > 1 ? [make('span.choice', {}, ...measureButtons)] : [], view => {
  flame.show(view);
  if (view.style) table.show(view.style.rowsOf(view), view.style.layout);
  else table.show(view.tree.byFunction(view.weights).sort((left, right) => right.total - left.total), layoutOf(view));
});

function showProfile(profile) {
  measureButtons.forEach((button, at) => button.press(profiles[at] === profile));
  ownLosses.textContent = profile.tree.source.losses;
  timeline.show(profile);
}

const reportView = {
  save() {
    const {name} = timeline.profile.tree.source;
    return {measure: name !== data.opening && name, ...timeline.save(), ...flame.save()};
  },
  load(settings) {
    const profile = profileNamed(settings.measure) ?? profileNamed(data.opening);
    timeline.load(settings);
    flame.load(settings, profile.tree);
    showProfile(profile);
  },
};

// Nothing of the view so far stays, since it could hide the evidence.
function showEvidence({measure, name, range, thread, hidesIdle}) {
  const {start, slot} = data.timeline;
  const edge = (nanos, round) => (start + round((nanos - start) / slot) * slot) / 1e9;
  reportView.load({
    measure,
    search: name && `"${name}"`,
    range: range && `${edge(range[0], Math.floor)}_${edge(range[1], Math.ceil)}`,
    idle: hidesIdle && 'hidden',
  });
  // A thread beyond the lanes cannot be checked alone.
  const hasLane = thread && timeline.lanes.some(lane => lane.key === keyOfThread(thread));
  timeline.change({picked: hasLane ? [keyOfThread(thread)] : []});
  (name ? flame : timeline).element.scrollIntoView();
  flame.canvas.focus({preventScroll: true});
}

for (const button of page.querySelectorAll('.finding button')) {
  button.addEventListener('click', () => showEvidence(JSON.parse(button.dataset.link)));
}

// A report of nothing but a crash has no samples to show.
if (profiles.some(profile => profile.lanes.length > 0) || data.timeline.memory.length > 1 || data.timeline.events.length > 0) {
  page.append(timeline.element, ownLosses, flame.element, table.element);
  address.follow(reportView);
  // The page has grown a scroll bar by now.
  theme.set(theme.isDark);
}
