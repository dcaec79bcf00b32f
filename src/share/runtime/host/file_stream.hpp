#pragma once

#include <cstdint>
#include <cstdio>

namespace nfr {

// What File needs beyond standard C. Each sets errno when it fails.
namespace os {
// Modes as fopen's "rb", "r+b", "wb" and "w+bx"; the last creates a private file. Programs that the recorder
// starts must not inherit the stream.
std::FILE* open_stream(const char* path, const char* mode);
bool seek_stream(std::FILE* stream, uint64_t offset);
bool truncate_stream(std::FILE* stream, uint64_t size);
bool stream_has_room(std::FILE* stream, uint64_t size);
bool is_terminal(std::FILE* stream);
bool means_out_of_room(int error_number);
// Fails if the path exists. Only the owner can enter the directory.
bool make_private_directory(const char* path);
// Whether the path is still such a directory of this user's, and no link to one.
bool is_private_directory(const char* path);
}  // namespace os

}  // namespace nfr
