#pragma once

// Servers such as PostgreSQL and nginx overwrite their command lines to say what each process is for.

#include "jfr/process/process_table.hpp"

namespace nfr::jfr {

// Empty if the arguments are an ordinary command line of the program with that name.
std::string title_in(std::span<const std::string> arguments, std::string_view program_name);

// Reads those that may have changed, and writes the processes whose titles have. Unless it is `urgent`, it
// skips those that it has read a moment ago.
void read_titles(ProcessTable& processes, ChunkWriter& writer, Nanos now, bool urgent);

// For a source that reads a process's command line only when it is worth it. It may be a title or not.
void read_command_line(RecordedProcess& process, ChunkWriter& writer, Nanos now);

// Its row in the list of processes.
void write_listing(const RecordedProcess& process, ChunkWriter& writer, Nanos now);

}  // namespace nfr::jfr
