/* Checks that a name can be that of a launcher's function in both C and C++. */
#include "problems/error.h"
#include "src/generator/generator.h"
#include "src/launcher/checks.h"

#include <stdio.h>

static const char TAKEN[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long main mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template"
    " this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned"
    " using virtual void volatile wchar_t while xor xor_eq ";

tilepool_status tp_launcher_check_name(const char *name) {
    if (!tp_is_identifier(name))
        return tp_fail(TILEPOOL_INVALID,
                       "--launcher '%.*s' is not a C identifier: up to %d letters, digits and _, "
                       "of which the first is no digit",
                       TP_LONGEST_IDENTIFIER, name, TP_LONGEST_IDENTIFIER);
    char word[TP_LONGEST_IDENTIFIER + 3];
    snprintf(word, sizeof word, " %s ", name);
    if (strstr(TAKEN, word) ||
        (name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'))))
        return tp_fail(TILEPOOL_INVALID, "--launcher '%s' is reserved in C or C++", name);
    return TILEPOOL_OK;
}
