// A library that defines a type, and is then unloaded.

#include <nfr.hpp>

struct Loaded {
  const char* text;

  static auto describe() { return nfr::Description("plugin.Loaded", nfr::field("text", &Loaded::text)); }
};

extern "C" nfr_event_type* emit_from_plugin() {
  nfr::emit([] { return Loaded{"from the plugin"}; });
  return nfr::type_of<Loaded>();
}

extern "C" void poll_plugin(nfr_event_type* type, void*) {
  const nfr_value text = nfr_string("from its callback");
  nfr_commit(type, NFR_NOW, &text);
}
