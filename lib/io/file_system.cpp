#include "io/file_system.hpp"

#include <glob.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

#include "model/message.hpp"

namespace hlog::io {
namespace {

// Those that linux/magic.h lacks, or has only of late.
constexpr std::uint32_t beegfs_magic = 0x19830326;
constexpr std::uint32_t ceph_magic = 0x00c36400;
constexpr std::uint32_t gpfs_magic = 0x47504653;
constexpr std::uint32_t lustre_magic = 0x0bd00bd0;
constexpr std::uint32_t xfs_magic = 0x58465342;
constexpr std::uint32_t zfs_magic = 0x2fc12fc1;

struct Mount {
    std::string type{};     ///< Empty if the mount was not found.
    std::string options{};  ///< Separated by commas.

    [[nodiscard]] bool has(const std::string& option) const {
        return (',' + options + ',').find(',' + option + ',') != std::string::npos;
    }
};

Mount mount_of(dev_t device) {
    const std::string wanted = message(major(device), ":", minor(device));
    std::ifstream table("/proc/self/mountinfo");
    // A line is "ID PARENT MAJOR:MINOR ... - TYPE SOURCE OPTIONS".
    for (std::string line, word; std::getline(table, line);) {
        std::istringstream words(line);
        if (words >> word >> word >> word && word == wanted) {
            while (words >> word && word != "-") {
            }
            Mount mount;
            words >> mount.type >> word >> mount.options;
            return mount;
        }
    }
    return {};
}

/// Nothing says which of a host's BeeGFS clients serves a file, so all of them must agree.
bool beegfs_has_global_locks() {
    const auto is_global = [](const char* path) {
        std::ifstream settings(path);
        std::string line;
        while (std::getline(settings, line) && !line.starts_with("tuneUseGlobalFileLocks ")) {
        }
        return line == "tuneUseGlobalFileLocks = 1";
    };
    glob_t found{};
    const bool global = ::glob("/proc/fs/beegfs/*/config", 0, nullptr, &found) == 0 &&
                        std::all_of(found.gl_pathv, found.gl_pathv + found.gl_pathc, is_global);
    ::globfree(&found);
    return global;
}

/// Empty if the file has no such extended attribute.
std::string extended_attribute(int descriptor, const char* name) {
    std::string value(XATTR_SIZE_MAX, '\0');
    const ssize_t bytes = ::fgetxattr(descriptor, name, value.data(), value.size());
    value.resize(static_cast<std::size_t>(std::max<ssize_t>(bytes, 0)));
    return value;
}

/// Reads Lustre's `lov_user_md` or `lov_comp_md_v1`, as lustre_user.h lays them out. 0 if neither.
std::uint32_t lustre_stripe_bytes(const std::string& layout) {
    const auto word = [&layout](std::size_t offset) {
        std::uint32_t value = 0;
        if (offset + sizeof value <= layout.size()) {
            std::memcpy(&value, &layout[offset], sizeof value);
        }
        return value;
    };
    const auto plain_stripe = [&word](std::size_t offset) {
        constexpr std::uint32_t version_1 = 0x0bd10bd0;
        constexpr std::uint32_t version_3 = 0x0bd30bd0;
        return word(offset) == version_1 || word(offset) == version_3 ? word(offset + 24) : 0;
    };
    constexpr std::uint32_t composite = 0x0bd60bd0;
    constexpr std::uint32_t holds_no_data = 0x40;  // LCME_FL_EXTENSION
    constexpr std::size_t first_component = 32;
    constexpr std::size_t component_bytes = 48;
    if (word(0) != composite) {
        return plain_stripe(0);
    }
    std::uint16_t components = 0;
    if (layout.size() >= first_component) {
        std::memcpy(&components, &layout[14], sizeof components);
    }
    std::uint32_t largest = 0;
    for (std::size_t number = 0; number < components; ++number) {
        const std::size_t at = first_component + number * component_bytes;
        if ((word(at + 4) & holds_no_data) == 0) {
            largest = std::max(largest, plain_stripe(word(at + 24)));
        }
    }
    return largest;
}

}  // namespace

FileSystem file_system_of(int descriptor) {
    using Type = FileSystem::Type;
    const FileSystem unknown{
        .type = Type::other, .has_global_locks = false, .fences_lost_hosts = false};
    struct statfs system {};
    struct stat file {};
    if (::fstatfs(descriptor, &system) != 0 || ::fstat(descriptor, &file) != 0) {
        return unknown;
    }
    switch (static_cast<std::uint32_t>(system.f_type)) {
        case EXT4_SUPER_MAGIC:
        case OVERLAYFS_SUPER_MAGIC:
        case xfs_magic:
            return {.preallocation_helps = true};
        case BTRFS_SUPER_MAGIC:
        case RAMFS_MAGIC:
        case TMPFS_MAGIC:
        case zfs_magic:
            return {};
        case NFS_SUPER_MAGIC: {
            const Mount mount = mount_of(file.st_dev);
            return {.type = Type::nfs,
                    .has_global_locks = !mount.has("nolock") && (mount.has("local_lock=none") ||
                                                                 mount.has("local_lock=flock")),
                    .fences_lost_hosts = false};
        }
        case lustre_magic:
            return {.type = Type::lustre, .has_global_locks = mount_of(file.st_dev).has("flock")};
        case beegfs_magic:
            return {.type = Type::other,
                    .has_global_locks = beegfs_has_global_locks(),
                    .fences_lost_hosts = false};
        case ceph_magic:
        case gpfs_magic:
            return {.type = Type::other};
        default:
            if (major(file.st_dev) != 0) {  // It lies on a block device.
                return {};
            }
            return mount_of(file.st_dev).type == "fuse.ceph-fuse" ? FileSystem{.type = Type::other}
                                                                  : unknown;
    }
}

std::optional<std::uint64_t> layout_stripe_bytes(int descriptor) {
    std::uint64_t bytes = lustre_stripe_bytes(extended_attribute(descriptor, "lustre.lov"));
    if (bytes == 0) {
        const std::string text = extended_attribute(descriptor, "ceph.file.layout.stripe_unit");
        std::from_chars(text.data(), text.data() + text.size(), bytes);
    }
    return bytes != 0 ? std::optional(bytes) : std::nullopt;
}

}  // namespace hlog::io
