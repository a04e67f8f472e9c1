#include "src/launcher/prefix.h"

#include "src/launcher/names.h"

#include <stdlib.h>
#include <string.h>

/* A macro may paste such a name together, so these are known by their beginning. */
static bool is_shared_name(tp_token name) {
    static const char *const starts[] = {"tp_", "TP_", "op_", "OP_", "TILEPOOL_##"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(name.start, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* Whether the name is that of a member of a struct, where it is used or declared. */
static bool is_member(tp_token name, tp_token previous, bool in_struct) {
    return tp_token_is(previous, ". ->") ||
           (in_struct && tp_token_is_mark(tp_next_token(name), ",;["));
}

static bool opens_struct(tp_token token) {
    tp_token next = tp_next_token(token);
    next = tp_token_is_name(next) ? tp_next_token(next) : next;
    return tp_token_is(token, "struct") && tp_token_is_mark(next, "{");
}

static tilepool_status write_prefixed(FILE *out, const char *prefix, const char *source,
                                      bool only_private) {
    tp_name_list declared = {0};
    const tilepool_status status =
        tp_find_names(tp_first_token(source), source + strlen(source), false, &declared);
    /* A function may be called `shared`, and the attribute of that name must stay as it is. */
    enum { OUTSIDE = -1, AMONG_ATTRIBUTES = 2 };
    int depth = OUTSIDE;
    bool in_struct = false;
    tp_token previous = {.start = ""};
    TP_EACH_TOKEN(token, source) {
        if (tp_token_is(token, "__attribute__"))
            depth = 0;
        else if (depth != OUTSIDE && tp_depth_change(token))
            depth = depth + tp_depth_change(token) ? depth + tp_depth_change(token) : OUTSIDE;
        in_struct = opens_struct(token) || (in_struct && !tp_token_is_mark(token, "}"));
        /* A member may have the name of a private function, and other files may use it. */
        const bool gets_prefix = is_shared_name(token)
                                     ? !only_private
                                     : tp_list_has_name(&declared, token) &&
                                           !(only_private && is_member(token, previous, in_struct));
        if (gets_prefix && tp_token_is_name(token) && depth != AMONG_ATTRIBUTES) {
            fwrite(source, 1, (size_t)(token.start - source), out);
            fputs(prefix, out);
            source = token.start;
        }
        previous = token;
    }
    fputs(source, out);
    free(declared.names);
    return status;
}

tilepool_status tp_write_prefixed(FILE *out, const char *prefix, const char *source) {
    return write_prefixed(out, prefix, source, false);
}

tilepool_status tp_write_private_prefixed(FILE *out, const char *prefix, const char *source) {
    return write_prefixed(out, prefix, source, true);
}
