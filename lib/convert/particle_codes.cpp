#include "convert/particle_codes.hpp"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "convert/support.hpp"
#include "convert/text.hpp"

namespace hlog::convert {

namespace {

constexpr std::pair<std::string_view, std::int32_t> particle_names[] = {
    {"photon", pdg::photon},
    {"gamma", pdg::photon},
    {"neutron", pdg::neutron},
    {"electron", pdg::electron},
    {"e-", pdg::electron},
    {"positron", pdg::positron},
    {"e+", pdg::positron},
    {"proton", pdg::proton},
    {"deuteron", 1000010020},
    {"triton", 1000010030},
    {"alpha", 1000020040},
    {"anti_proton", -pdg::proton},
    {"anti_neutron", -pdg::neutron},
    {"mu-", 13},
    {"mu+", -13},
    {"pi+", 211},
    {"pi-", -211},
    {"pi0", 111},
    {"kaon+", 321},
    {"kaon-", -321},
    {"kaon0l", 130},
    {"kaon0s", 310},
    {"nu_e", 12},
    {"anti_nu_e", -12},
    {"nu_mu", 14},
    {"anti_nu_mu", -14},
    {"opticalphoton", -22},
};

constexpr std::string_view element_symbols =
    "h he li be b c n o f ne na mg al si p s cl ar k ca sc ti v cr mn fe co ni cu zn ga ge as se "
    "br kr rb sr y zr nb mo tc ru rh pd ag cd in sn sb te i xe cs ba la ce pr nd pm sm eu gd tb dy "
    "ho er tm yb lu hf ta w re os ir pt au hg tl pb bi po at rn fr ra ac th pa u np pu am cm bk cf";

/// The rules that a code's name stands for.
constexpr std::pair<std::string_view, std::string_view> numberings[] = {
    {"openmc", "0=neutron:1=photon:2=electron:3=positron"},
    {"iaea", "1=photon:2=electron:3=positron:4=neutron:5=proton"},
    {"egsnrc", "0=photon:-1=electron:1=positron"},
    {"penelope", "1=electron:2=photon:3=positron"},
};

/// Of a name such as "c12".
std::optional<std::int32_t> nucleus_code(std::string_view name) {
    static const auto& symbols = *new std::vector<std::string_view>(split(element_symbols, " "));
    const std::size_t digits = std::min(name.find_first_of("123456789"), name.size());
    const auto symbol = std::ranges::find(symbols, name.substr(0, digits));
    const auto protons = static_cast<int>(symbol - symbols.begin()) + 1;
    const int nucleons = parse_number<int>(name.substr(digits)).value_or(0);
    if (symbol == symbols.end() || nucleons < protons || nucleons > 999) {
        return std::nullopt;
    }
    return nucleons == 1 ? pdg::proton : 1000000000 + 10000 * protons + 10 * nucleons;
}

}  // namespace

std::optional<std::int32_t> pdg_code_of(std::string_view name) {
    const std::string lower = lower_case(trimmed(name));
    for (const auto& [known, code] : particle_names) {
        if (known == lower) {
            return code;
        }
    }
    const std::optional<std::int32_t> number = parse_number<std::int32_t>(lower);
    return number ? number : nucleus_code(lower);
}

double real_of(const Value& value) {
    if (const auto* real = std::get_if<double>(&value)) {
        return *real;
    }
    const auto* with_sign = std::get_if<std::int64_t>(&value);
    return with_sign != nullptr ? static_cast<double>(*with_sign)
                                : static_cast<double>(std::get<std::uint64_t>(value));
}

ParticleCodes::ParticleCodes(Column column, std::string_view rules) : column_(std::move(column)) {
    const std::vector<std::string_view> parts = split(rules, ":");
    if (parts.empty() || std::ranges::all_of(parts, [](std::string_view part) {
            return part.find('=') != std::string_view::npos;
        })) {
        add_enumerators();
    }
    for (const std::string_view part : parts) {
        add_rule(part);
    }
    // OpenMC went over to PDG codes after release 0.15.3. None of its old numbers is one.
    others_are_pdg_ = by_number_.empty() || lower_case(rules) == "openmc";
}

void ParticleCodes::add_enumerators() {
    bool are_codes = true;
    for (const Enumerator& named : column_.field->enumerators) {
        if (const std::optional<std::int32_t> code = pdg_code_of(named.name)) {
            by_number_[static_cast<double>(named.value)] = *code;
            are_codes = are_codes && *code == named.value;
        }
    }
    if (are_codes) {
        by_number_.clear();
    }
}

void ParticleCodes::add_rule(std::string_view rule) {
    const std::size_t equals = rule.rfind('=');
    if (equals == std::string_view::npos) {
        std::string all;
        for (const auto& [code, rules] : numberings) {
            if (code == lower_case(rule)) {
                for (const std::string_view part : split(rules, ":")) {
                    add_rule(part);
                }
                return;
            }
            all += message(code, ", ");
        }
        raise(ErrorCode::invalid_argument, "the particle numbers of ", in_quotes(rule),
              " are not known; use ", all, "or list them, as in pdgcode=", column_.name,
              ":1=neutron:2=22");
    }
    const std::string_view from = rule.substr(0, equals);
    const std::optional<std::int32_t> code = pdg_code_of(rule.substr(equals + 1));
    if (!code) {
        raise(ErrorCode::invalid_argument, in_quotes(rule.substr(equals + 1)),
              " is no known particle; give its PDG code");
    }
    const std::vector<Enumerator>& names = column_.field->enumerators;
    if (column_.field->type == Type::text) {
        by_name_[std::string(from)] = *code;
    } else if (const auto named = std::ranges::find(names, from, &Enumerator::name);
               named != names.end()) {
        by_number_[static_cast<double>(named->value)] = *code;
    } else if (const std::optional<std::int64_t> number = parse_number<std::int64_t>(from)) {
        by_number_[static_cast<double>(*number)] = *code;
    } else {
        raise(ErrorCode::invalid_argument, in_quotes(from), " is no value of ",
              in_quotes(column_.name));
    }
}

bool ParticleCodes::changes_nothing() const {
    return column_.field->type != Type::text && by_number_.empty();
}

double ParticleCodes::operator()(const Value& value) const {
    std::string shown;
    if (const auto* name = std::get_if<std::string_view>(&value)) {
        const auto found = by_name_.find(trimmed(*name));
        if (const auto code = found != by_name_.end() ? found->second : pdg_code_of(*name)) {
            return *code;
        }
        shown = in_quotes(*name);
    } else {
        const double number = real_of(value);
        if (const auto found = by_number_.lower_bound(number);
            found != by_number_.end() && found->first == number) {
            return found->second;
        }
        if (others_are_pdg_) {
            return number;
        }
        shown = shortest(number);
    }
    raise(ErrorCode::invalid_argument, in_quotes(column_.name), " is ", shown,
          ", which stands for no known particle; add it to --map, as in pdgcode=", column_.name,
          ":", shown, "=2112");
}

}  // namespace hlog::convert
