// The view lives in the page's address, so that a reload, Back and a pasted address give it again.

const address = {
  // `view` has save(), which gives its settings as an object of texts, and load(settings).
  follow(view) {
    this.view = view;
    addEventListener('popstate', () => this.load(location.hash.slice(1)));
    this.load(location.hash.slice(1));
  },

  load(query) {
    this.isLoading = true;
    this.view.load(Object.fromEntries(new URLSearchParams(query)));
    this.isLoading = false;
    this.lastStep = null;
  },

  // Call it after each change. Those that name the same `step` in a row, such as typing, make one entry.
  note(step = null) {
    if (this.isLoading) return;
    const query = String(new URLSearchParams(Object.entries(this.view.save()).filter(([, value]) => value)));
    if (query === location.hash.slice(1)) return;
    try {
      history[step && step === this.lastStep ? 'replaceState' : 'pushState'](null, '', `#${query}`);
    } catch {
      // A sandboxed frame has no history, and works without.
    }
    this.lastStep = step;
  },
};
