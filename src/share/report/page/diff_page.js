// The page of `nfr diff`.

const tree = new CallTree(data);
const style = new ChangeStyle(tree.formatAmount, data);
const view = {tree, style, weights: tree.weigh(tree.decodeAmounts(data.self)), before: tree.weigh(tree.decodeAmounts(data.before))};
const flame = new FlameGraph({onSearch: () => table.paint()});
const table = new FunctionTable(flame);
const shortNames = new Map(tree.functions.map(({name, short}) => [name, short]));
const rows = data.rows.map(row => {
  const name = row.function.replace(/[\p{Cc}\ufffd]/gu, '?');
  return {...row, name, short: shortNames.get(name) ?? name};
});

page.classList.add('comparison');
page.append(flame.element, table.element);
address.follow({
  save: () => flame.save(),
  load(settings) {
    flame.load(settings, tree);
    flame.show(view);
    table.show(rows, style.layout);
  },
});
theme.set(theme.isDark);
