// Elements, themes and numbers. Names from a recording only ever become text nodes.

const data = JSON.parse(document.getElementById('data').textContent);
const page = document.getElementById('page');
const root = document.documentElement;

// In an SVG file, the page takes the place of the picture.
if (document.getElementById('picture')) {
  document.getElementById('picture').remove();
  document.getElementById('live').removeAttribute('display');
  root.removeAttribute('viewBox');
  root.setAttribute('width', '100%');
  root.setAttribute('height', '100%');
}

// `kind` is like 'div.box'. A property that is a function listens to the event of its name.
function make(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split('.');
  const element = document.createElementNS('http://www.w3.org/1999/xhtml', tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

// `change` gets whether it is to be pressed. Its owner then calls press().
function toggleButton(label, change) {
  const button = make('button', {click: () => change(button.getAttribute('aria-pressed') !== 'true')}, label);
  button.press = isPressed => button.setAttribute('aria-pressed', isPressed);
  return button;
}

function section(title, tools, ...content) {
  return make('section', {}, make('div.bar', {}, make('h2', {}, title), ...tools), ...content);
}

const theme = {
  isDark: false,
  // What paints a canvas, and must do so again when the theme or the width changes.
  painters: [],
  set(isDark) {
    this.isDark = isDark;
    root.setAttribute('data-theme', isDark ? 'dark' : 'light');
    this.button.textContent = isDark ? 'Light' : 'Dark';
    for (const paint of this.painters) paint();
  },
  colour: name => getComputedStyle(page).getPropertyValue(`--${name}`),
};
theme.button = make('button.theme', {click: () => theme.set(!theme.isDark)});
page.prepend(theme.button);
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
prefersDark.addEventListener('change', () => theme.set(prefersDark.matches));
theme.set(prefersDark.matches);
addEventListener('resize', () => theme.set(theme.isDark));

// Clears a canvas and sizes it, in CSS pixels.
function freshContext(canvas, width, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = 'middle';
  return context;
}

const FONT = '12px system-ui, "Segoe UI", Helvetica, Arial, sans-serif';
const sumOf = (items, value) => items.reduce((sum, item) => sum + value(item), 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

// These spell as the command line does.
const formatCount = count => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

function formatShare(part, whole) {
  const percent = whole > 0 ? 100 * part / whole : 0;
  if (part > 0 && percent < 0.05) return '<0.1%';
  return part < whole && percent >= 99.95 ? '>99.9%' : `${percent.toFixed(1)}%`;
}

function formatDuration(nanos) {
  if (nanos >= 1e9) return `${(nanos / 1e9).toFixed(nanos >= 100e9 ? 0 : 2)} s`;
  return `${nanos >= 10e6 ? Math.round(nanos / 1e6) : Number((nanos / 1e6).toPrecision(2))} ms`;
}

function formatSize(bytes) {
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 3);
  return power === 0 ? `${Math.round(bytes)} bytes` : `${(bytes / 1024 ** power).toFixed(1)} ${' kMG'[power]}B`;
}

// For counts in that unit. `resolution` of them make one, which is more than 1 only for fractions of samples.
function formatterOf(unit, resolution = 1) {
  if (unit === 'shares') return amount => formatShare(amount, resolution);
  if (unit === 'bytes') return formatSize;
  if (unit === 'nanoseconds') return formatDuration;
  return amount => amount >= 1000 * resolution || resolution === 1 ?
    formatCount(amount / resolution) : String(Number((amount / resolution).toPrecision(4)));
}
