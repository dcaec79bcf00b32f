// A sortable table of functions. Picking one searches the flame graph for it.

class FunctionTable {
  constructor(flame) {
    Object.assign(this, {flame, limit: 20});
    this.head = make('tr');
    this.body = make('tbody');
    this.count = make('output');
    this.more = make('button', {click: () => {
      this.limit *= 5;
      this.paint();
    }}, 'Show more');
    this.element = section('Functions', [this.count], make('div.table', {},
      make('table', {}, make('thead', {}, this.head), this.body)), this.more);
  }

  linkTo(row) {
    const query = `"${row.name}"`;
    return make('button.link', {title: row.name, click: () => {
      this.flame.search(this.flame.searchField.value === query ? '' : query);
      this.flame.element.scrollIntoView({block: 'nearest'});
      this.flame.canvas.focus({preventScroll: true});
    }}, row.short);
  }

  // A column has a `heading`, `value(row)` to sort by and `cell(row)` to show. Without a column that is
  // `sorted`, the rows keep their order. What the reader has sorted by stays while the headings do.
  show(rows, {columns, sorted = null}) {
    const text = (heading, key, cell) => ({heading, kind: heading.toLowerCase(), isText: true, value: row => row[key], cell});
    const earlier = this.columns;
    this.rows = rows;
    this.columns = [...columns, text('Function', 'short', row => this.linkTo(row))];
    // JVM code has none.
    if (rows.some(row => row.module)) {
      this.columns.push(text('Module', 'module', row => make('span.muted', {title: row.module}, row.module)));
    }
    if (earlier?.[0].heading === columns[0].heading) {
      this.sorted = this.columns.find(column => column.heading === this.sorted?.heading);
    } else {
      Object.assign(this, {sorted, isDescending: true});
    }
    this.head.replaceChildren(...this.columns.map(column => make(
      this.cellKind('th', column), {scope: 'col'}, make('button', {click: () => this.sortBy(column)}, column.heading))));
    this.paint();
  }

  cellKind(tag, {isText, kind}) {
    return [tag, !isText && 'number', kind].filter(Boolean).join('.');
  }

  sortBy(column) {
    this.isDescending = column === this.sorted ? !this.isDescending : !column.isText;
    this.sorted = column;
    this.paint();
  }

  paint() {
    const {sorted, flame: {matcher}} = this;
    const rows = this.rows.filter(matcher ?? (() => true));
    const sign = this.isDescending ? -1 : 1;
    if (sorted) {
      rows.sort((left, right) => {
        const [one, other] = [sorted.value(left), sorted.value(right)];
        return one < other ? -sign : one > other ? sign : 0;
      });
    }
    const order = this.isDescending ? 'descending' : 'ascending';
    this.columns.forEach((column, at) => this.head.children[at].setAttribute('aria-sort', column === sorted ? order : 'none'));
    this.body.replaceChildren(...rows.slice(0, this.limit).map(row => make('tr', {}, ...this.columns.map(
      column => make(this.cellKind('td', column), {}, column.cell(row))))));
    this.more.hidden = rows.length <= this.limit;
    const shown = Math.min(rows.length, this.limit);
    this.count.textContent = `${formatCount(shown)} of ${formatCount(rows.length)}${matcher ? ' that match' : ''}`;
  }
}
