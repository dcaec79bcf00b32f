// A sortable table of functions. Picking one searches the flame graph for it.

class FunctionTable {
  // A column has a `heading`, `value(row)` to sort by and `cell(row)` to show. The rows come in the order of `sorted`.
  constructor(flame, columns, sorted) {
    this.flame = flame;
    this.columns = [
      ...columns,
      {heading: 'Function', isText: true, value: row => row.name, cell: row => this.linkTo(row)},
    ];
    // JVM code has none.
    if ((data.profiles ?? [data]).some(({modules}) => modules.some(Boolean))) {
      this.columns.push({heading: 'Module', isText: true, value: row => row.module, cell: row => make('span.muted', {}, row.module)});
    }
    this.sorted = sorted;
    this.isDescending = true;
    this.limit = 20;
    this.headings = this.columns.map(column => make(`th.${column.isText ? column.heading.toLowerCase() : 'number'}`,
      {scope: 'col'}, make('button', {click: () => this.sortBy(column)}, column.heading)));
    this.body = make('tbody');
    this.count = make('output');
    this.more = make('button', {click: () => {
      this.limit *= 5;
      this.paint();
    }}, 'Show more');
    this.element = section('Functions', [this.count], make('div.table', {},
      make('table', {}, make('thead', {}, make('tr', {}, ...this.headings)), this.body)), this.more);
  }

  linkTo(row) {
    const query = `"${row.name}"`;
    return make('button.link', {title: row.name, click: () => {
      this.flame.search(this.flame.searchField.value === query ? '' : query);
      this.flame.searchField.focus();
    }}, row.name);
  }

  show(rows) {
    this.rows = rows;
    this.paint();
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
    this.columns.forEach((column, at) => this.headings[at].setAttribute('aria-sort', column === sorted ? order : 'none'));
    this.body.replaceChildren(...rows.slice(0, this.limit).map(row => make('tr', {}, ...this.columns.map(
      column => make(column.isText ? 'td' : 'td.number', {}, column.cell(row))))));
    this.more.hidden = rows.length <= this.limit;
    const shown = Math.min(rows.length, this.limit);
    this.count.textContent = `${formatCount(shown)} of ${formatCount(rows.length)}${matcher ? ' that match' : ''}`;
  }
}
