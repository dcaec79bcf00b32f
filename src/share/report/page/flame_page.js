// The page of `nfr flame`.

const tree = new CallTree(data);
const flame = new FlameGraph({isInverted: data.inverted});
page.classList.add('only-flame');
page.append(flame.element);
flame.show({tree, weights: tree.weigh(tree.decodeAmounts(data.self))});
