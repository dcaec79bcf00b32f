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
function matcherOf(query) {
  if (/^".+"$/.test(query)) return ({name}) => name === query.slice(1, -1);
  if (/^\/.+\/$/.test(query)) {
    try {
      const pattern = new RegExp(query.slice(1, -1));
      return ({name}) => pattern.test(name);
    } catch {
      // It is still being typed.
    }
  }
  const part = query.toLowerCase();
  return ({name, module}) => name.toLowerCase().includes(part) || module.toLowerCase() === part;
}

class FlameGraph {
  constructor({style = moduleStyle, isInverted = false, onSearch = () => {}}) {
    Object.assign(this, {style, isInverted, onSearch});
    this.searchField = make('input.search', {
      'type': 'search', 'placeholder': 'Search  /', 'aria-label': 'Search functions',
      'title': 'Part of a name, a module, "a whole name" or /a regular expression/',
      'input': () => this.search(this.searchField.value),
    });
    this.matches = make('output.matches');
    this.resetButton = make('button', {click: () => this.zoomTo(this.root)}, 'Reset zoom');
    this.canvas = make('canvas', {
      'tabindex': 0, 'role': 'application', 'aria-label': 'Flame graph. Arrows move, Enter zooms, Escape resets.',
      'mousemove': event => this.point(this.boxAt(event), event),
      'mouseleave': () => this.point(null),
      'click': event => this.zoomTo(this.boxAt(event) ?? this.zoomed),
      'keydown': event => this.onKey(event),
      'focus': () => this.point(this.cursor ?? this.zoomed),
    });
    // The canvas is only as tall as the window on it, since a stack may be thousands of frames deep.
    this.extent = make('div', {}, this.canvas);
    this.window = make('div.flame', {scroll: () => this.paint(), tabindex: -1}, this.extent);
    this.status = make('p.status', {'aria-live': 'polite'});
    this.legend = make('ul.legend');
    this.tip = make('div.tip', {hidden: ''});
    const invert = toggleButton('Inverted', isInverted, pressed => {
      this.isInverted = pressed;
      this.zoomed = null;
      this.show(this.view);
    });
    this.element = section('Flame graph', [this.matches, this.searchField, invert, this.resetButton],
                           this.window, this.status, this.legend, this.tip);
    addEventListener('keydown', event => {
      if (event.key !== '/' || event.target === this.searchField) return;
      event.preventDefault();
      this.searchField.focus();
    });
    theme.painters.push(() => this.layOut());
  }

  // The zoom stays, as far as its stack is still there.
  show(view) {
    const path = this.view?.tree === view.tree && this.zoomed ? this.zoomed.path : [];
    this.view = view;
    this.root = this.isInverted ? new CallerBox(view) : new CallBox(view);
    this.findMatches();
    this.zoomTo(this.root.follow(path));
  }

  search(query) {
    this.searchField.value = query;
    this.findMatches();
    this.paint();
    this.onSearch();
  }

  findMatches() {
    const query = this.searchField.value.trim();
    this.matcher = query ? matcherOf(query) : null;
    this.isMatched = query ? this.view.tree.functions.map(this.matcher) : null;
    this.matches.textContent = query ? this.style.describeMatches(this.view, this.isMatched) : '';
  }

  zoomTo(box) {
    this.zoomed = box;
    this.resetButton.disabled = box === this.root;
    this.layOut();
    this.window.scrollTop = this.topOf(Math.max(box.depth - 2, 0)) - (this.isInverted ? 0 : this.height - ROW);
    this.point(this.cursor === box ? box : null);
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
    context.fillText(this.fitLabel(context, this.nameOf(box), width - 8), box.x + 4, y + ROW / 2);
  }

  nameOf(box) {
    return box.parent ? this.view.tree.functions[box.functionId].name : 'all';
  }

  // Gives up an offset's module and template arguments first, then outer scopes, then the end.
  fitLabel(context, name, room) {
    const fits = text => text.length < room / 3 && context.measureText(text).width <= room;
    if (fits(name)) return name;
    let text = name.replace(/^.*(\+0x[\da-f]+)$/, '$1');
    for (let shorter; (shorter = text.replace(/<[^<>]*>/g, '‹›')) !== text;) text = shorter;
    text = text.replace(/‹›/g, '<…>');
    for (let scope; !fits(text) && (scope = /^[\w$<…>]+(::|\.)(?=[\w$~<])/.exec(text));) {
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
        'Width is the share of samples; left to right is not time. Click to zoom, or use the arrows and Enter.';
      return;
    }
    const name = this.nameOf(box);
    const module = this.view.tree.functions[box.functionId]?.module;
    const place = [box.isInlined ? 'inlined' : '', module].filter(Boolean).join(', ');
    const lines = [place, ...this.style.describe(box), this.view.tree.lineOf(box.node), PLACEHOLDERS.get(name)]
      .filter(Boolean);
    this.status.textContent = [name, ...lines].join(' · ');
    if (!event) return;
    this.tip.replaceChildren(make('b', {}, name), ...lines.map(line => make('div', {}, line)));
    const above = event.clientY + 18 + this.tip.offsetHeight > innerHeight;
    this.tip.style.left = `${clamp(event.clientX + 14, 0, innerWidth - this.tip.offsetWidth - 24)}px`;
    this.tip.style.top = `${event.clientY + (above ? -this.tip.offsetHeight - 10 : 18)}px`;
  }

  onKey(event) {
    const box = this.cursor ?? this.zoomed;
    const row = this.rows[box.depth];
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
      this.zoomTo(this.cursor);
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
