// The boxes of a flame graph. Each finds its children when they are first asked for, so the work follows what
// is on the screen. `before` is the earlier part of the weights, in a comparison.

class Box {
  constructor(view, parent, functionId) {
    Object.assign(this, {view, parent, functionId, self: 0, total: 0, selfBefore: 0, totalBefore: 0});
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get children() {
    return this.found ??= this.findChildren();
  }

  get path() {
    const path = [];
    for (let box = this; box.parent; box = box.parent) path.push(box.functionId);
    return path.reverse();
  }

  // As far as that path leads.
  follow(path) {
    let box = this;
    for (const functionId of path) {
      const child = box.children.find(each => each.functionId === functionId);
      if (!child) break;
      box = child;
    }
    return box;
  }
}

// A call, with its callees as children.
class CallBox extends Box {
  constructor(view, parent = null, node = 0) {
    const {tree, weights, before} = view;
    super(view, parent, tree.functionOf[node]);
    this.node = node;
    this.isInlined = tree.isInlined[node];
    this.self = weights.self[node];
    this.total = weights.total[node];
    this.selfBefore = before?.self[node];
    this.totalBefore = before?.total[node];
  }

  findChildren() {
    const {tree, weights} = this.view;
    const children = [];
    for (let node = this.node + 1; node < tree.end[this.node]; node = tree.end[node]) {
      if (weights.total[node] > 0) children.push(new CallBox(this.view, this, node));
    }
    return children;
  }
}

// A function, with its callers as children.
class CallerBox extends Box {
  constructor(view, parent = null, functionId = -1) {
    super(view, parent, functionId);
    // For each stack that passes through: where it ends, and the node to go on with.
    this.leaves = [];
    this.callers = [];
    this.inlined = 0;
    if (parent) return;
    this.total = view.weights.total[0];
    this.totalBefore = view.before?.total[0];
    for (let node = 1; node < view.tree.size; node++) {
      if (view.weights.self[node] > 0) this.leaves.push(node);
    }
    this.callers = this.leaves;
  }

  get isInlined() {
    return this.inlined > this.total / 2;
  }

  findChildren() {
    const {tree, weights, before} = this.view;
    const children = new Map();
    this.leaves.forEach((leaf, index) => {
      const node = this.callers[index];
      if (node === 0) return;
      const functionId = tree.functionOf[node];
      let child = children.get(functionId);
      if (!child) children.set(functionId, child = new CallerBox(this.view, this, functionId));
      child.leaves.push(leaf);
      child.callers.push(tree.parent[node]);
      child.total += weights.self[leaf];
      if (before) child.totalBefore += before.self[leaf];
      if (tree.isInlined[node]) child.inlined += weights.self[leaf];
    });
    this.leaves = this.callers = null;
    // The first row is where the samples were taken.
    if (!this.parent) {
      for (const child of children.values()) [child.self, child.selfBefore] = [child.total, child.totalBefore];
    }
    return [...children.values()].sort((left, right) => right.total - left.total);
  }
}
