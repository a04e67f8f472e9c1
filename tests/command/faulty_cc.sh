#!/bin/sh
# A C compiler with the FAULT `idle`, whose kernels do nothing, or `picky`, which builds only
# generic kernels.
set -eu
for argument; do
    case $argument in
    *.c)
        name=$(sed -n 's/^#define TP_KERNEL_NAME //p' "$argument")
        case $FAULT:$name in
        idle:*) echo "void $name(void) {}" >"$argument" ;;
        picky:*_generic_*) ;;
        *) echo "no room on the disk" && exit 1 ;;
        esac
        ;;
    esac
done
exec "$REAL_CC" "$@"
