// The page of `nfr report`: the timeline picks the samples that the flame graph and the table show.

const profiles = data.profiles.map(source => (
  {tree: new CallTree(source), lanes: source.lanes.map(lane => new Lane(lane, data.timeline.slots))}));
let shown;

const flame = new FlameGraph({onSearch: () => table.paint()});
const [selfColumn, totalColumn] = ['Self', 'Total'].map(heading => {
  const value = row => row[heading.toLowerCase()];
  const cell = row => {
    const all = shown.weights.total[0];
    const bar = make('span.share', {style: `--share:${100 * value(row) / all}%`}, formatShare(value(row), all));
    return make('span', {}, make('span.amount', {}, shown.tree.formatAmount(value(row))), bar);
  };
  return {heading, value, cell};
});
const table = new FunctionTable(flame, [selfColumn, totalColumn], selfColumn);

const measureButtons = profiles.map(
  profile => make('button', {click: () => showProfile(profile)}, profile.tree.source.title));
const ownLosses = make('p.loss');
const timeline = new Timeline(
  data.timeline, profiles.find(profile => profile.tree.source.flag === ''),
  profiles.length > 1 ? [make('span.choice', {}, ...measureButtons)] : [], view => {
    shown = view;
    flame.show(view);
    table.show(view.tree.byFunction(view.weights).sort((left, right) => right.total - left.total));
  });

function showProfile(profile) {
  measureButtons.forEach((button, at) => button.setAttribute('aria-pressed', profiles[at] === profile));
  ownLosses.textContent = profile.tree.source.losses;
  timeline.show(profile);
}

for (const button of page.querySelectorAll('.finding button')) {
  button.addEventListener('click', () => {
    const {range, measure, thread, function: name} = button.dataset;
    showProfile(profiles.find(profile => profile.tree.source.flag === measure));
    timeline.reset(thread, range ? range.split(' ').map(Number) : undefined);
    flame.search(name ? `"${name}"` : '');
    (name ? flame : timeline).element.scrollIntoView();
    flame.canvas.focus({preventScroll: true});
  });
}

// A report of nothing but a crash has no samples to show.
if (profiles.some(profile => profile.lanes.length > 0) || data.timeline.memory.length > 1 || data.timeline.events.length > 0) {
  page.append(timeline.element, ownLosses, flame.element, table.element);
  showProfile(profiles.find(profile => profile.lanes.length > 0) ?? profiles[0]);
  // The page has grown a scroll bar by now.
  theme.set(theme.isDark);
}
