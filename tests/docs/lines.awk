# Reads not_run.txt and then pages, and prints "page:line of its block<TAB>text" for each line of
# code in a language that matches `languages`. Says on standard error which it leaves out.
NR == FNR {
    if (!/^#/ && split($0, part, " -- ") == 2) why[part[1]] = part[2]
    next
}
{ sub(/^ +/, "") }
/^```/ {
    block = $0 ~ "^```(" languages ")$" ? FILENAME ":" FNR : ""
    next
}
!block { next }
sub(/\\$/, "") { start = start $0; next }
{
    text = start $0
    start = ""
    for (pattern in why)
        if (text ~ pattern) {
            print block ": not run, since " why[pattern] ": " text >"/dev/stderr"
            next
        }
    print block "\t" text
}
