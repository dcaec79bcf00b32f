// The page of `nfr flame`.

const tree = new CallTree(data);
const weights = tree.weigh(tree.decodeAmounts(data.self));
const flame = new FlameGraph({isInverted: data.inverted});
page.classList.add('only-flame');
page.append(flame.element);
address.follow({
  save: () => flame.save(),
  load(settings) {
    flame.load(settings, tree);
    flame.show({tree, weights});
  },
});
