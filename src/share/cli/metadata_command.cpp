#include "cli/input.hpp"
#include "cli/recorder_commands.hpp"
#include "cli/type_options.hpp"
#include "report/print/declarations.hpp"

namespace nfr::cli {
namespace {

class MetadataCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("FILE", paths_, std::string(kInputHelp) + ". Without any, the types that nfr records",
                        false);
    declare_type_options(options, selection_);
  }

  int run() override {
    report::Declarations declarations(selection_);
    const auto finish = [&] {
      Output output;
      declarations.write(output.sink());
      if (declarations.is_empty()) note_no_type_matches();
      return output.finish();
    };
    if (!paths_.empty()) {
      const auto add = [&](const consumer::Chunk& chunk) { return declarations.add(chunk.metadata()); };
      return process_recordings(paths_, consumer::in_order(add), finish);
    }
    const std::string own = own_metadata_record();
    consumer::Record record;
    if (!consumer::RecordCursor(as_bytes(own)).next(record))
      return wrong_usage("FILE is required, since this nfr records nothing itself.");
    const auto metadata = consumer::Metadata::parse(consumer::Metadata::description_in(record.body));
    const Status added = metadata ? declarations.add(**metadata) : metadata.error();
    return added ? finish() : fail(added.error().message);
  }

 private:
  std::vector<std::string> paths_;
  analysis::TypeSelection selection_;
};

}  // namespace

std::unique_ptr<Command> make_metadata_command() { return std::make_unique<MetadataCommand>(); }

}  // namespace nfr::cli
