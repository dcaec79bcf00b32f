// The page of `nfr diff`. A box is as wide as both runs together, so that what has vanished shows too.

const formatAmount = {
  nanoseconds: formatDuration, samples: formatCount, bytes: formatSize, shares: amount => formatShare(amount, 1e9),
}[data.unit];
const signed = (number, format) => `${number > 0 ? '+' : number < 0 ? '−' : ''}${format(Math.abs(number))}`;
const percentOf = ({before, after}) => before ? signed(100 * (after - before) / before, x => `${x.toFixed(0)}%`) : '';

// As Comparison::change does.
function changeOf(both, before) {
  const after = both - before;
  const noise = data.deviations * Math.sqrt(before * data.grainBefore + after * data.grainAfter);
  const verdict = Math.abs(after - before) <= noise ? 'unchanged' :
    !before ? 'new' : !after ? 'gone' : after > before ? 'grew' : 'shrank';
  return {before, after, verdict};
}

function describeChange(change) {
  const words = change.verdict === 'unchanged' ? 'within the noise' : change.verdict;
  const amounts = `${formatAmount(change.before)} → ${formatAmount(change.after)}`;
  return [amounts, percentOf(change), words].filter(Boolean).join(', ');
}

const changeStyle = {
  // `strength` runs from -1, gone, to 1, new.
  shade(strength) {
    if (strength === 0) return theme.colour('plain');
    const depth = Math.sqrt(Math.abs(strength));
    return `hsl(${strength > 0 ? 4 : 214} ${theme.isDark ? 62 : 88}% ${theme.isDark ? 22 + 22 * depth : 93 - 29 * depth}%)`;
  },
  colour(box) {
    const {before, after, verdict} = changeOf(box.total, box.totalBefore);
    return this.shade(verdict === 'unchanged' ? 0 : (after - before) / box.total);
  },
  legend() {
    const entries = [['new', 1], ['doubled', 1 / 3], ['unchanged, or within the noise', 0], ['halved', -1 / 3], ['gone', -1]];
    return entries.map(([label, strength]) => [label, this.shade(strength)]);
  },
  describe: box => [
    `Total ${describeChange(changeOf(box.total, box.totalBefore))}`,
    `Self ${describeChange(changeOf(box.self, box.selfBefore))}`,
  ],
  describeMatches: ({tree, weights, before}, isMatched) =>
    `Matched ${describeChange(changeOf(tree.matchedTotal(weights, isMatched), tree.matchedTotal(before, isMatched)))}`,
};

const tree = new CallTree(data);
const flame = new FlameGraph({style: changeStyle, onSearch: () => table.paint()});
const changeColumn = (heading, changeIn) => ({
  heading,
  value: row => changeIn(row).after - changeIn(row).before,
  cell: row => {
    const change = changeIn(row);
    const note = change.verdict === 'grew' || change.verdict === 'shrank' ? percentOf(change) : change.verdict;
    return make(`span.${change.verdict}`, {}, signed(change.after - change.before, formatAmount), make('span.share', {}, note));
  },
});
const table = new FunctionTable(flame, [
  {heading: 'Self before', value: row => row.before, cell: row => formatAmount(row.before)},
  {heading: 'Self after', value: row => row.after, cell: row => formatAmount(row.after)},
  changeColumn('Change in self', row => row),
  changeColumn('Change in total', row => row.total),
], null);

page.classList.add('comparison');
page.append(flame.element, table.element);
flame.show({tree, weights: tree.weigh(tree.decodeAmounts(data.self)), before: tree.weigh(tree.decodeAmounts(data.before))});
table.show(data.rows.map(row => ({...row, name: row.function.replace(/[\p{Cc}\ufffd]/gu, '?')})));
theme.set(theme.isDark);
