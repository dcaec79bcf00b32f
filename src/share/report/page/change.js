// How a comparison looks. A box is as wide as both sides together, so that what has vanished shows too.

const signed = (number, format) => `${number > 0 ? '+' : number < 0 ? '−' : ''}${format(Math.abs(number))}`;
const percentOf = ({before, after}) => before ? signed(100 * (after - before) / before, x => `${x.toFixed(0)}%`) : '';

class ChangeStyle {
  // `noise` has the figures of a Comparison: deviations, grainBefore, grainAfter, and the runs' relative spread.
  constructor(format, noise) {
    Object.assign(this, {format, noise});
    const change = (heading, changeIn) => ({
      heading,
      value: row => changeIn(row).after - changeIn(row).before,
      cell: row => this.cellOf(changeIn(row)),
    });
    // For a FunctionTable.
    this.layout = {columns: [
      {heading: 'Self before', kind: 'side', value: row => row.before, cell: row => format(row.before)},
      {heading: 'Self after', kind: 'side', value: row => row.after, cell: row => format(row.after)},
      change('Change in self', row => row),
      change('Change in total', row => row.total),
    ]};
  }

  // As comparison.cpp does, but with the spread of the whole for every box.
  changeOf(both, before) {
    const {deviations, grainBefore, grainAfter, spread = 0} = this.noise;
    const after = Math.max(both - before, 0);
    const noise = Math.max(deviations * Math.sqrt(before * grainBefore + after * grainAfter), spread * both / 2);
    const verdict = Math.abs(after - before) <= noise ? 'unchanged' :
      !before ? 'new' : !after ? 'gone' : after > before ? 'grew' : 'shrank';
    return {before, after, noise, verdict};
  }

  // In the order of Comparison::ranked.
  rowsOf({tree, weights, before}) {
    const earlier = new Map(tree.byFunction(before).map(row => [row.id, row]));
    const clarity = change => change.verdict === 'unchanged' ? 0 : Math.abs(change.after - change.before) / change.noise;
    return tree.byFunction(weights).map(row => ({
      ...row,
      ...this.changeOf(row.self, earlier.get(row.id)?.self ?? 0),
      total: this.changeOf(row.total, earlier.get(row.id)?.total ?? 0),
    })).sort((left, right) => clarity(right) - clarity(left) || clarity(right.total) - clarity(left.total) ||
      Math.abs(right.after - right.before) - Math.abs(left.after - left.before));
  }

  cellOf(change) {
    const note = change.verdict === 'grew' || change.verdict === 'shrank' ? percentOf(change) : change.verdict;
    return make(`span.${change.verdict}`, {}, signed(change.after - change.before, this.format), make('span.share', {}, note));
  }

  describeChange(both, before) {
    const change = this.changeOf(both, before);
    const words = change.verdict === 'unchanged' ? 'within the noise' : change.verdict;
    return [`${this.format(change.before)} → ${this.format(change.after)}`, percentOf(change), words].filter(Boolean).join(', ');
  }

  // `strength` runs from -1, gone, to 1, new.
  shade(strength) {
    if (strength === 0) return theme.colour('plain');
    const depth = Math.sqrt(Math.abs(strength));
    return `hsl(${strength > 0 ? 4 : 214} ${theme.isDark ? 62 : 88}% ${theme.isDark ? 22 + 22 * depth : 93 - 29 * depth}%)`;
  }

  colour(box) {
    const {before, after, verdict} = this.changeOf(box.total, box.totalBefore);
    return this.shade(verdict === 'unchanged' ? 0 : (after - before) / box.total);
  }

  legend() {
    const entries = [['new', 1], ['doubled', 1 / 3], ['unchanged, or within the noise', 0], ['halved', -1 / 3], ['gone', -1]];
    return entries.map(([label, strength]) => [label, this.shade(strength)]);
  }

  describe(box) {
    return [`Total ${this.describeChange(box.total, box.totalBefore)}`, `Self ${this.describeChange(box.self, box.selfBefore)}`];
  }

  describeMatches({tree, weights, before}, isMatched) {
    return `Matched ${this.describeChange(tree.matchedTotal(weights, isMatched), tree.matchedTotal(before, isMatched))}`;
  }
}
