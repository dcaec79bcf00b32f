// The flame graph, with its search and its keys.

const ROW = 18;
const NARROWEST = 0.5;
const PLACEHOLDERS = new Map([
  ['[truncated]', 'These stacks did not reach their root, so their outer callers are missing.'],
  ['[rare calls]', 'Callers that were left out to keep this page small.'],
  ['[no stack]', 'Samples without frames.'],
  ['[unknown]', 'Code outside any module.'],
  ['[system time]', 'Time in the kernel, whose stack the recorder was not allowed to see.'],
  ['[waiting for CPU]', 'The thread was ready to run, and had no processor.'],
  ['[lost]', 'Counts whose samples the recorder had no room for.'],
  ['[running]', 'Time on a processor that no CPU sample fell into.'],
  ['[unsampled]', 'Time of a thread that ended before the recorder saw what it did.'],
]);

// Colours boxes by module, and describes them by their samples. A comparison has a style of its own.
const moduleStyle = {
  groupColour(group, isInlined, shade = 0) {
    const lightness = theme.isDark ? (isInlined ? 23 : 35) : (isInlined ? 89 : 76);
    return `hsl(${group.hue} ${group.saturation * (theme.isDark ? 0.7 : 1)}% ${lightness + shade}%)`;
  },
  colour(box) {
    // Neighbours of one module differ a little.
    const shade = box.functionId * 7 % 5 - 2;
    return this.groupColour(box.view.tree.functions[box.functionId].group, box.isInlined, 1.4 * shade);
  },
  legend(tree) {
    const {groups} = tree.source;
    const entries = groups.map(group => [group.label, this.groupColour(group, false)]);
    if (tree.isInlined.includes(1)) entries.push(['inlined, in italics', this.groupColour(groups[0], true)]);
    return entries;
  },
  describe(box) {
    const {tree, weights} = box.view;
    const figure = amount => `${tree.describeAmount(amount)} (${formatShare(amount, weights.total[0])})`;
    return [`Total ${figure(box.total)}`, `Self ${figure(box.self)}`];
  },
  describeMatches({tree, weights}, isMatched) {
    const matched = tree.matchedTotal(weights, isMatched);
    return `Matched ${formatShare(matched, weights.total[0])}: ${tree.describeAmount(matched)}`;
  },
};

// Part of a name or of a module's, in any case. "Whole name" in quotes; /regular expression/ in slashes.
// It throws for an expression that is invalid.
function matcherOf(query) {
  if (/^".+"$/.test(query)) return ({name}) => name === query.slice(1, -1);
  if (/^\/.+\/$/.test(query)) {
    const pattern = new RegExp(query.slice(1, -1));
    return ({name}) => pattern.test(name);
  }
  const part = query.toLowerCase();
  return ({name, short, module}) => [name, short, module].some(text => text.toLowerCase().includes(part));
}

class FlameGraph {
  constructor({isInverted = false, onSearch = () => {}}) {
    // `wanted` is the zoom as a path of functions. It outlasts a selection that lacks that stack.
    Object.assign(this, {isInverted, opensInverted: isInverted, onSearch, wanted: []});
    this.searchField = make('input.search', {
      'type': 'search', 'placeholder': 'Search  /', 'aria-label': 'Search functions',
      'title': 'Part of a name or of a module, "a whole name" or /a regular expression/',
      'input': () => this.search(this.searchField.value, 'typing'),
    });
    this.matches = make('output.matches');
    this.resetButton = make('button', {click: () => this.pick(this.root)}, 'Reset zoom');
    this.canvas = make('canvas', {
      'tabindex': 0, 'role': 'application', 'aria-label': 'Flame graph. Arrows move, Enter zooms, Escape resets.',
      'pointerdown': event => this.isTouched = event.pointerType === 'touch',
      'pointermove': event => event.pointerType !== 'touch' && this.point(this.boxAt(event), event),
      'pointerleave': event => event.pointerType !== 'touch' && this.point(null),
      'click': event => this.onClick(event),
      'keydown': event => this.onKey(event),
      'focus': () => this.point(this.cursor ?? this.zoomed),
      'blur': () => this.tip.hidden = true,
    });
    // The canvas is only as tall as the window on it, since a stack may be thousands of frames deep.
    this.extent = make('div', {}, this.canvas);
    this.window = make('div.flame', {scroll: () => this.paint(), tabindex: -1}, this.extent);
    this.status = make('p.status.readout', {'aria-live': 'polite'});
    this.legend = make('ul.legend');
    this.tip = make('div.tip', {hidden: ''});
    this.invertButton = toggleButton('Inverted', pressed => {
      Object.assign(this, {isInverted: pressed, wanted: []});
      this.show(this.view);
      address.note();
    });
    this.element = section('Flame graph', [this.matches, this.searchField, this.invertButton, this.resetButton],
                           this.window, this.status, this.legend, this.tip);
    addEventListener('keydown', event => {
      if (event.key !== '/' || event.target === this.searchField) return;
      event.preventDefault();
      this.searchField.focus();
    });
    addEventListener('touchmove', () => this.tip.hidden = true, {passive: true});
    theme.painters.push(() => this.view && this.refit());
  }

  save() {
    const direction = this.isInverted === this.opensInverted ? '' : this.isInverted ? 'inverted' : 'upright';
    return {direction, zoom: this.wanted.map(id => id.toString(36)).join('.'), search: this.searchField.value};
  }

  // Call show() next, with a view of that tree.
  load({direction, zoom, search = ''}, tree) {
    this.isInverted = direction ? direction === 'inverted' : this.opensInverted;
    this.wanted = zoom ? zoom.split('.').map(id => parseInt(id, 36)) : [];
    this.wantedIn = tree;
    this.searchField.value = search;
  }

  // A view has a `tree` and its `weights`, and in a comparison also the part `before` and a `style`.
  show(view) {
    if (view.tree !== this.wantedIn) this.wanted = this.wantedAmong(view.tree.functions);
    Object.assign(this, {view, wantedIn: view.tree, style: view.style ?? moduleStyle});
    this.invertButton.press(this.isInverted);
    this.root = this.isInverted ? new CallerBox(view) : new CallBox(view);
    this.findMatches();
    this.zoomTo(this.root.follow(this.wanted));
  }

  // As far as another measure has the same functions.
  wantedAmong(functions) {
    const path = this.wanted.map(id => this.wantedIn.functions[id]).map(
      old => functions.findIndex(({name, module}) => name === old?.name && module === old.module));
    return path.includes(-1) ? path.slice(0, path.indexOf(-1)) : path;
  }

  search(query, step) {
    this.searchField.value = query;
    this.findMatches();
    this.paint();
    this.onSearch();
    address.note(step);
  }

  findMatches() {
    const query = this.searchField.value.trim();
    this.matcher = this.isMatched = null;
    this.matches.textContent = '';
    this.matches.classList.remove('loss');
    if (!query) return;
    try {
      this.matcher = matcherOf(query);
    } catch (error) {
      this.matches.textContent = `Not a regular expression: ${error.message.split(': ').at(-1).toLowerCase()}`;
      this.matches.classList.add('loss');
      return;
    }
    this.isMatched = this.view.tree.functions.map(this.matcher);
    this.matches.textContent = this.style.describeMatches(this.view, this.isMatched);
  }

  // A finger cannot hover, so its first tap describes a box and its second zooms.
  onClick(event) {
    const box = this.boxAt(event);
    const isFirstTap = this.isTouched && box !== this.tapped;
    this.tapped = isFirstTap ? box : null;
    if (isFirstTap) this.point(box, event);
    else if (box) this.pick(box);
  }

  pick(box) {
    this.wanted = box.path;
    this.zoomTo(box);
    address.note();
  }

  zoomTo(box) {
    this.zoomed = box;
    this.resetButton.disabled = this.wanted.length === 0;
    this.layOut();
    this.window.scrollTop = this.topOf(Math.max(box.depth - 2, 0)) - (this.isInverted ? 0 : this.height - ROW);
    this.point(this.cursor === box ? box : null);
  }

  // More rows may now be wide enough to see, so the distance from the root is what stays.
  refit() {
    const below = this.fullHeight - this.height - this.window.scrollTop;
    this.layOut();
    if (!this.isInverted) this.window.scrollTop = this.fullHeight - this.height - below;
    this.paint();
  }

  // Gives each box that is wide enough to see its place, row by row and from left to right.
  layOut() {
    this.window.classList.toggle('inverted', this.isInverted);
    this.width = this.extent.clientWidth;
    this.rows = [];
    const place = (box, x, width) => (this.rows[box.depth] ??= []).push(Object.assign(box, {x, width}));
    for (let box = this.zoomed; box; box = box.parent) place(box, 0, this.width);
    const scale = this.width / this.zoomed.total;
    for (let depth = this.zoomed.depth; depth < this.rows.length; depth++) {
      for (const box of this.rows[depth]) {
        let x = box.x;
        for (const child of box.children) {
          if (child.total * scale >= NARROWEST) place(child, x, child.total * scale);
          x += child.total * scale;
        }
      }
    }
    this.fullHeight = Math.max(this.rows.length, 4) * ROW;
    this.extent.style.height = `${this.fullHeight}px`;
    this.height = this.window.clientHeight;
    this.legend.replaceChildren(...this.style.legend(this.view.tree).map(
      ([label, colour]) => make('li', {}, make('i', {style: `background:${colour}`}), label)));
    this.paint();
  }

  topOf(depth) {
    return this.isInverted ? depth * ROW : this.fullHeight - (depth + 1) * ROW;
  }

  paint() {
    const context = freshContext(this.canvas, this.width, this.height);
    const colours = Object.fromEntries(['text', 'muted', 'plain', 'match', 'on-match'].map(
      name => [name, theme.colour(name)]));
    this.rows.forEach((row, depth) => {
      const y = this.topOf(depth) - this.window.scrollTop;
      if (y > -ROW && y < this.height) row.forEach(box => this.paintBox(context, colours, box, y));
    });
  }

  paintBox(context, colours, box, y) {
    const isMatched = this.isMatched?.[box.functionId];
    const width = box.width > 2 ? box.width - 1 : box.width;
    context.globalAlpha = box.depth < this.zoomed.depth || (this.isMatched && !isMatched) ? 0.55 : 1;
    context.fillStyle = isMatched ? colours.match : box.parent ? this.style.colour(box) : colours.plain;
    context.fillRect(box.x, y, width, ROW - 1);
    context.globalAlpha = 1;
    if (box === this.cursor) {
      context.strokeStyle = colours.text;
      context.strokeRect(box.x + 0.5, y + 0.5, Math.max(width - 1, 1), ROW - 2);
    }
    if (width < 28) return;
    context.font = box.isInlined ? `italic ${FONT}` : FONT;
    context.fillStyle = isMatched ? colours['on-match'] : colours.text;
    context.fillText(this.fitLabel(context, this.functionOf(box), width - 8), box.x + 4, y + ROW / 2);
  }

  functionOf(box) {
    return box.parent ? this.view.tree.functions[box.functionId] : {name: 'all', short: 'all'};
  }

  // Gives up template arguments and an offset's module first, then outer scopes, then the end.
  fitLabel(context, {name, short}, room) {
    const fits = text => text.length < room / 3 && context.measureText(text).width <= room;
    if (fits(name)) return name;
    let text = short.replace(/^.*(\+0x[\da-f]+)$/, '$1');
    for (let scope; !fits(text) && (scope = /^[\w$]+(<[^<>]*>)?(::|\.)(?=[\w$~<])/.exec(text));) {
      text = text.slice(scope[0].length);
    }
    if (fits(text)) return text;
    let length = Math.min(text.length, Math.floor(room / 5));
    while (length > 0 && !fits(`${text.slice(0, length)}…`)) length -= 1 + (length >> 4);
    return length > 1 ? `${text.slice(0, length)}…` : '';
  }

  boxAt(event) {
    const bounds = this.canvas.getBoundingClientRect();
    const x = event.clientX - bounds.left;
    const y = event.clientY - bounds.top + this.window.scrollTop;
    const row = this.rows[Math.floor((this.isInverted ? y : this.fullHeight - 1 - y) / ROW)];
    return row?.find(box => x >= box.x && x < box.x + box.width);
  }

  // Describes a box below the graph, and beside the mouse if that is what points.
  point(box, event) {
    const hasMoved = box !== this.cursor;
    this.cursor = box;
    this.tip.hidden = !box || !event;
    if (hasMoved || !event) this.paint();
    if (!box) {
      this.status.textContent = this.root.total === 0 ? 'No samples.' :
        'Width is the share of samples; left to right is not time. Click or tap twice to zoom, or use the arrows and Enter.';
      return;
    }
    const {name, short, module} = this.functionOf(box);
    const line = this.view.tree.lineOf(box.node);
    // An interpreted function's module is its file.
    const place = [box.isInlined && 'inlined', !line.startsWith(`${module}:`) && module].filter(Boolean).join(', ');
    const lines = [...this.style.describe(box), place, line, PLACEHOLDERS.get(name)].filter(Boolean);
    const whole = name === short ? [] : [name];
    this.status.textContent = [short, ...lines, ...whole].join(' · ');
    if (!event) return;
    this.tip.replaceChildren(make('b', {}, short), ...lines.map(text => make('div', {}, text)),
                             ...whole.map(text => make('small', {}, text)));
    const above = event.clientY + 18 + this.tip.offsetHeight > innerHeight;
    this.tip.style.left = `${clamp(event.clientX + 14, 4, innerWidth - this.tip.offsetWidth - 16)}px`;
    this.tip.style.top = `${event.clientY + (above ? -this.tip.offsetHeight - 10 : 18)}px`;
  }

  onKey(event) {
    const box = this.cursor ?? this.zoomed;
    const row = this.rows[box.depth] ?? [];
    const children = (this.rows[box.depth + 1] ?? []).filter(child => child.parent === box);
    const widest = children.reduce((most, child) => child.total > most.total ? child : most, children[0]);
    const moves = {
      ArrowLeft: row[row.indexOf(box) - 1],
      ArrowRight: row[row.indexOf(box) + 1],
      ArrowUp: this.isInverted ? box.parent : widest,
      ArrowDown: this.isInverted ? widest : box.parent,
    };
    if (event.key === 'Enter' || event.key === ' ' || event.key === 'Escape') {
      this.cursor = event.key === 'Escape' ? this.root : box;
      this.pick(this.cursor);
    } else if (event.key in moves) {
      const next = moves[event.key] ?? box;
      const top = this.topOf(next.depth);
      this.window.scrollTop = clamp(this.window.scrollTop, top + ROW - this.height, top);
      this.point(next);
    } else {
      return;
    }
    event.preventDefault();
  }
}
