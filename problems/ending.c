#include "problems/ending.h"

#include "problems/error.h"
#include "problems/sized.h"
#include "problems/text.h"

#include <math.h>

enum { ALL_GIVEN = TILEPOOL_GIVEN_SCALE | TILEPOOL_GIVEN_CLAMP };

const tilepool_ending tp_no_ending = {.size = sizeof tp_no_ending,
                                      .given = ALL_GIVEN,
                                      .scale = 1,
                                      .low = -INFINITY,
                                      .high = INFINITY};

bool tp_ending_clamps(const tilepool_ending *resolved) {
    return resolved->low != -INFINITY || resolved->high != INFINITY;
}

bool tp_ending_only_clamps(const tilepool_ending *resolved) {
    return resolved->scale == 1 && resolved->shift == 0 && resolved->blend == 0;
}

bool tp_ending_acts(const tilepool_ending *resolved) {
    return !tp_ending_only_clamps(resolved) || tp_ending_clamps(resolved);
}

static tilepool_status check_values(const tilepool_ending *ending) {
    const char *const names[] = {"scale", "shift", "blend"};
    const double values[] = {ending->scale, ending->shift, ending->blend};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        if (!isfinite(values[i]))
            return tp_fail(TILEPOOL_INVALID, "%s is %s; it must be finite", names[i],
                           tp_real_text(values[i]).chars);
    if (!(ending->low <= ending->high))
        return tp_fail(TILEPOOL_INVALID, "clamp is %s, but %s",
                       tp_reals_text((const double[]){ending->low, ending->high}, 2).chars,
                       ending->low > ending->high ? "the low bound must not be above the high one"
                                                  : "a bound cannot be NaN; an infinity is none");
    return TILEPOOL_OK;
}

tilepool_status tp_ending_resolve(const tilepool_ending *given, tilepool_direction direction,
                                  tilepool_ending *ending) {
    *ending = tp_no_ending;
    if (given)
        TP_TRY(tp_read_sized("ending", given, TP_SIZE_THROUGH(tilepool_ending, blend), ending,
                             sizeof *ending));
    if (ending->given & ~(uint32_t)ALL_GIVEN)
        return tp_fail(TILEPOOL_INVALID,
                       "ending.given is %u, which has bits beside TILEPOOL_GIVEN_SCALE and "
                       "TILEPOOL_GIVEN_CLAMP",
                       ending->given);
    if (ending->scale == 0 && !(ending->given & TILEPOOL_GIVEN_SCALE))
        ending->scale = 1;
    if (ending->low == 0 && ending->high == 0 && !(ending->given & TILEPOOL_GIVEN_CLAMP)) {
        ending->low = -INFINITY;
        ending->high = INFINITY;
    }
    ending->given = ALL_GIVEN;
    ending->shift += 0.0; /* a line leaves out a zero, and so its sign */
    ending->blend += 0.0;
    TP_TRY(check_values(ending));

    if (direction == TILEPOOL_UNPOOL && tp_ending_acts(ending))
        return tp_fail(TILEPOOL_INVALID, "unpooling takes no scale, shift, clamp or blend");
    if (direction == TILEPOOL_BACKWARD && (ending->shift != 0 || tp_ending_clamps(ending)))
        return tp_fail(TILEPOOL_INVALID,
                       "%s does not go with a gradient, which takes only scale and blend",
                       ending->shift != 0 ? "shift" : "clamp");
    return TILEPOOL_OK;
}
