#include "convert/mcpl_file.hpp"

#include <bit>
#include <cstddef>
#include <fstream>
#include <string>

#include <hlog/limits.hpp>

#include "convert/support.hpp"

namespace hlog::convert {

namespace {

/// The start of every file, in its writer's byte order.
struct FixedHeader {
    char magic[7];
    char byte_order;
    std::uint64_t particles;
    std::uint32_t comments;
    std::uint32_t blobs;
    std::uint32_t userflags;
    std::uint32_t polarisation;
    std::uint32_t single_precision;
    std::int32_t universal_pdgcode;
    std::uint32_t particle_bytes;
    std::uint32_t universal_weight;

    [[nodiscard]] std::uint32_t implied_particle_bytes() const {
        const int reals = 7 + (polarisation != 0 ? 3 : 0) + (universal_weight != 0 ? 0 : 1);
        return reals * (single_precision != 0 ? 4 : 8) + (universal_pdgcode != 0 ? 0 : 4) +
               (userflags != 0 ? 4 : 0);
    }
};

/// MCPL searches its blobs one by one for each key.
constexpr std::uint32_t max_blobs = 16384;

[[noreturn]] void refuse(const std::string& problem) {
    raise(ErrorCode::not_a_log, problem);
}

/// The offset of the first particle.
std::uint64_t skip_strings(std::istream& in, const FixedHeader& header) {
    std::uint64_t offset = sizeof header + (header.universal_weight != 0 ? sizeof(double) : 0);
    in.seekg(static_cast<std::streamoff>(offset));
    const std::uint64_t strings = 1 + std::uint64_t{header.comments} + 2 * header.blobs;
    for (std::uint64_t string = 0; string < strings; ++string) {
        std::uint32_t length = 0;
        in.read(reinterpret_cast<char*>(&length), sizeof length);
        offset += sizeof length + length;
        // An attribute takes some 40 bytes beyond its value.
        if (header.blobs > max_blobs || offset + 40 * string > limits::attribute_bytes) {
            raise(ErrorCode::limit, "its header is past the limit of 16 MiB or 16384 blobs");
        }
        if (!in || in.ignore(length).gcount() != length) {
            refuse("it is cut off within its header; copy it again");
        }
    }
    return offset;
}

}  // namespace

const Schema& mcpl_schema() {
    using Particle = mcpl_particle_t;
    const auto real = [](const char* name, std::size_t offset, std::size_t axis, const char* unit) {
        return Field{.name = name, .unit = unit, .offset = offset + axis * sizeof(double)};
    };
    static const Schema& schema = *new Schema(
        {{.name = "pdgcode", .type = Type::int32, .offset = offsetof(Particle, pdgcode)},
         real("ekin", offsetof(Particle, ekin), 0, "MeV"),
         real("x", offsetof(Particle, position), 0, "cm"),
         real("y", offsetof(Particle, position), 1, "cm"),
         real("z", offsetof(Particle, position), 2, "cm"),
         real("ux", offsetof(Particle, direction), 0, ""),
         real("uy", offsetof(Particle, direction), 1, ""),
         real("uz", offsetof(Particle, direction), 2, ""),
         real("time", offsetof(Particle, time), 0, "ms"),
         real("weight", offsetof(Particle, weight), 0, ""),
         real("polx", offsetof(Particle, polarisation), 0, ""),
         real("poly", offsetof(Particle, polarisation), 1, ""),
         real("polz", offsetof(Particle, polarisation), 2, ""),
         {.name = "userflags", .type = Type::uint32, .offset = offsetof(Particle, userflags)}},
        sizeof(Particle));
    return schema;
}

void make_mcpl_throw() {
    // The handler must not return. The exception passes through MCPL's C by its unwind tables.
    mcpl_set_error_handler(
        [](const char* message) { raise(ErrorCode::io, std::string("MCPL: ") + message); });
}

void require_whole_mcpl(const std::filesystem::path& path) {
    const std::uint64_t size = input_bytes(path);
    std::ifstream in(path, std::ios::binary);
    FixedHeader header{};
    in.read(reinterpret_cast<char*>(&header), sizeof header);
    const std::string_view magic(header.magic, sizeof header.magic);
    if (!magic.starts_with("MCPL")) {
        refuse("it is not an MCPL file");
    }
    if (!in) {
        refuse("it is cut off within its header; copy it again");
    }
    if ((magic != "MCPL002" && magic != "MCPL003") ||
        header.byte_order != (std::endian::native == std::endian::little ? 'L' : 'B')) {
        raise(ErrorCode::unsupported,
              "it is not of MCPL format 2 or 3 in this machine's byte order");
    }
    if (header.particle_bytes != header.implied_particle_bytes()) {
        refuse("its header is corrupt: the size of a particle does not fit its options");
    }
    const std::uint64_t room = size - skip_strings(in, header);
    const std::uint64_t present = room / header.particle_bytes;
    if (present < header.particles) {
        refuse("it is cut off, with " + std::to_string(present) + " of its " +
               std::to_string(header.particles) +
               " particles; copy it again, or keep those with mcpltool --repair");
    }
    if (present > header.particles) {
        refuse("it has " + std::to_string(present) + " particles but declares " +
               std::to_string(header.particles) +
               "; if it was never closed, run mcpltool --repair");
    }
}

}  // namespace hlog::convert
