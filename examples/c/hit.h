#include <hlog/hlog.h>

struct hit {
    uint64_t history;
    double r[3];
    double energy;
};

#define AT(member) .name = #member, .offset = offsetof(struct hit, member)

static const hlog_field hit_fields[] = {
    {AT(history), .type = HLOG_UINT64, .key = true},
    {AT(r), .type = HLOG_FLOAT64, .shape = {3}, .unit = "cm"},
    {AT(energy), .type = HLOG_FLOAT64, .unit = "MeV"},
};
