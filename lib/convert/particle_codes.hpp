#pragma once

/// From the names and numbers that transport codes give particles to PDG codes.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <hlog/schema.hpp>

namespace hlog::convert {

namespace pdg {
inline constexpr std::int32_t electron = 11;
inline constexpr std::int32_t positron = -11;
inline constexpr std::int32_t photon = 22;
inline constexpr std::int32_t neutron = 2112;
inline constexpr std::int32_t proton = 2212;
}  // namespace pdg

/// The code of a common name or Geant4's, in any case: "photon", "gamma", "e-", "alpha", "C12".
/// A number stands for itself.
std::optional<std::int32_t> pdg_code_of(std::string_view name);

/// The PDG codes of the values of one column.
class ParticleCodes {
public:
    /// `rules` is empty, or has parts with colons between. Each is a code's name, as "openmc", or
    /// gives one value its particle, as "1=neutron" or "n=2112". Without rules, text and the names
    /// of an enum are read as by `pdg_code_of`, and numbers are PDG codes already.
    ParticleCodes(Column column, std::string_view rules);

    /// Whether `operator()` would only hand back the column's numbers.
    [[nodiscard]] bool changes_nothing() const;

    /// Refuses a value that stands for no particle.
    double operator()(const Value& value) const;

private:
    void add_rule(std::string_view rule);
    void add_enumerators();

    Column column_;
    std::map<double, std::int32_t> by_number_;
    std::map<std::string, std::int32_t, std::less<>> by_name_;
    bool others_are_pdg_ = true;  ///< Whether a number that no rule lists is a PDG code.
};

/// A column's value, which is no text.
double real_of(const Value& value);

}  // namespace hlog::convert
