/* Prints `tilepool --help`. */
#include "problems/window_flags.h"
#include "src/command/command.h"
#include "src/policy/choice.h"

static const char USAGE[] =
    "tilepool: max, average and other pooling, forward and backward\n"
    "\n"
    "Usage:\n"
    "  tilepool run   [flags] X.npy -o Y.npy [--indices I.npy]\n"
    "  tilepool grad  [flags] DY.npy --input X.npy [--indices I.npy] -o DX.npy\n"
    "  tilepool unpool [flags] Y.npy --indices I.npy --shape S -o X.npy\n"
    "  tilepool shape [flags] --shape S               the output's shape\n"
    "  tilepool gen   [flags] --shape S --target T    a kernel's source; T is gfx942, sm_90, "
    "cpu...\n"
    "  tilepool gen   ... --launcher NAME             a header that runs the job in your own "
    "build;\n"
    "                                                 S may be '?x64x?x?', and T a list of chips\n"
    "  tilepool plan  [flags] --shape S | LIST --target T   each launch, and how many kernels\n"
    "  tilepool compile ... --target T --cache-dir F        puts those kernels in a cache\n"
    "  tilepool bench [flags] --shape S [--verify]    time, GB/s and share of a copy's speed\n"
    "  tilepool tune  [flags] --shape S | LIST -o T   finds this device's fastest choices\n"
    "  tilepool check [--device D] [--seconds 120]    verifies and times a device, for a report\n"
    "  tilepool devices                               what is there, and why the others are not\n"
    "  tilepool --help | --version\n"
    "\n"
    "Examples:\n"
    "  tilepool run --op max --window 3 --stride 2 --pad 1 x.npy -o y.npy --indices i.npy\n"
    "  tilepool grad --op avg --window 2x2 --layout nhwc dy.npy --input x.npy -o dx.npy\n"
    "  tilepool run --op avg --window 5 --stride 1 --pad 2 --border reflect --layout hwc x.npy -o "
    "y.npy\n"
    "  tilepool run --op avg --layout wc tokens.npy --offsets offsets.npy -o means.npy\n"
    "  tilepool run --roi-align 7 --spatial-scale 0.25 x.npy --boxes boxes.npy -o y.npy\n"
    "  tilepool shape --window 3 --stride 2 --pad 1 --shape 1x64x112x112\n"
    "  tilepool gen --window 2 --type f16 --layout nhwc --shape 8x56x56x64 --target gfx942\n"
    "  tilepool bench --op avg --window global --shape 16x512x7x7 --verify\n"
    "\n"
    "The first value shown is the default. A list is 3x2 or 3,2; one value serves all axes.\n"
    "\n"
    "Operation:\n"
    "  --op ";

static const char OPERATION_FLAGS[] =
    "  --op-file FILE                    your own operation, which is compiled and run\n"
    "  --op-parameters A,B,...           a number for each of its parameters\n"
    "  --divisor valid|padded|window|N   what avg divides by\n"
    "  --p P                             the power of lp; default 2\n"
    "  --ddof D                          var and std divide by the count less D; default 0\n"
    "  --min-count N, --fill V           a window with fewer real taps gives V; default NaN\n"
    "  --nan propagate|skip|omit         skip is for max, min and absmax; omit for all\n"
    "  --mask M.npy                      bool or integers; a tap whose mask is 0 is padding\n"
    "  --index-mode plane|window|offset|flat|flat-colmajor|sample\n"
    "  --index-type i64|i32|u64|u32|u16|u8\n"
    "  --grad, --unpool, --output-index  the direction, and with indices, for gen and bench\n"
    "\n"
    "Ending, where a result r becomes clamp(scale*r + shift) + blend*old:\n"
    "  --scale S, --shift B, --clamp LO,HI   a bound may be inf or -inf\n"
    "  --blend B --prior OLD.npy             grad takes only this and --scale\n"
    "\n"
    "Window:\n";

static const char OTHER_FLAGS[] =
    "Files of ranges and boxes, which imply --ranges, --max-boxes and --bounds-type:\n"
    "  --offsets O.npy                   range i reaches from O[i] up to O[i + 1]\n"
    "  --starts S.npy --ends E.npy       or from S[i] up to E[i]\n"
    "  --boxes B.npy                     rows of image number, left, top, right and bottom\n"
    "\n"
    "Tensors:\n"
    "  --layout nchw|nhwc                or ncw, nwc, ncdhw, ndhwc; the order of files and "
    "--shape\n"
    "  --layout hw|hwc|chw|w|wc|cw       a single picture or sequence\n"
    "  --out-layout L                    default --layout\n"
    "  --type T                          converts the file first; default the file's, else f32\n"
    "  --out-type T                      f64 f32 f16 bf16 i8 u8 i16 u16 i32 u32 i64 u64 bool\n"
    "                                    f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz\n"
    "                                    default --type, but 64 bits for count, and for\n"
    "                                    sum, sumsq, var and std of integers\n"
    "  --compute-type f64|f32|f16|bf16|i32|i64\n"
    "  --x-strides, --y-strides, --index-strides, --dx-strides, --alignment,\n"
    "  --mask-shape, --mask-strides      for gen and bench\n"
    "\n"
    "Device:\n"
    "  --device hip:N|cuda:N|cpu|emu:CHIP   default the first GPU, else cpu\n"
    "  --block-shape 1x1,128x1,128x1,2x1    waves, block tile, wave tile, thread tile\n"
    "  --pipeline NAME[:k=v,...]            forces a pipeline\n"
    "  --no-compile                         uses only precompiled, cached and generic kernels\n"
    "  --cache-dir FOLDER|off               keeps compiled kernels; default ~/.cache/tilepool\n"
    "  --tuning FILE                        loads tuned choices\n"
    "  --verify                             compares the result with a scalar reference\n"
    "  --verbose                            says what each plan chose\n";

void tp_print_help(FILE *out) {
    fputs(USAGE, out);
    for (const tp_word *op = tp_ops; op->name; op++)
        if (op->value != TILEPOOL_OWN)
            fprintf(out, "%s%s", op == tp_ops ? "" : "|", op->name);
    fprintf(out, "\n%s%s\n%s", OPERATION_FLAGS, tp_window_flags_help, OTHER_FLAGS);
    fputs("\nPipelines, and their settings:\n", out);
    for (int i = 0; i < TP_PIPELINES; i++)
        fprintf(out, "  %-8s%s\n%10s%s\n", tp_pipelines[i]->name, tp_pipelines[i]->purpose, "",
                tp_knob_names(tp_pipelines[i]).chars);
}
