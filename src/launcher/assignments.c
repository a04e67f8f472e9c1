#include "src/launcher/assignments.h"

#include "problems/text.h"
#include "problems/token.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void write_integer(FILE *out, const char *field, const char *cast, int64_t value) {
    if (value)
        fprintf(out, "    %s = %s%" PRId64 ";\n", field, cast, value);
}

static void write_real(FILE *out, const char *field, double value) {
    if (isnan(value) || isinf(value))
        fprintf(out, "    %s = %s%s;\n", field, signbit(value) ? "-" : "",
                isnan(value) ? "NAN" : "INFINITY");
    else if (value != 0 || signbit(value))
        fprintf(out, "    %s = %.17e;\n", field, value);
}

static tp_text element(const char *array, int number, const char *member) {
    tp_text field = {0};
    tp_append(&field, "%s[%d]%s", array, number, member);
    return field;
}

static tp_text member_of(const char *whole, const char *member) {
    tp_text field = {0};
    tp_append(&field, "%s.%s", whole, member);
    return field;
}

/* Each of these takes a field as the header is to spell it, which is how this file spells it. So
 * its arguments cannot stand in brackets. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH(i, array) for (int i = 0; i < (int)(sizeof(array) / sizeof *(array)); i++)
#define INTEGER(field) write_integer(out, #field, "", (int64_t)(field))
#define ENUM(type, field) write_integer(out, #field, "(" #type ")", field)
#define REAL(field) write_real(out, #field, field)
#define REALS(array) EACH(i, array) write_real(out, element(#array, i, "").chars, (array)[i])
#define MEMBERS(array, member)                                                                     \
    EACH(i, array) write_integer(out, element(#array, i, #member).chars, "", (array)[i] member)
#define INTEGERS(array) MEMBERS(array, )
#define TENSOR(name)                                                                               \
    INTEGERS(name.extent);                                                                         \
    INTEGERS(name.stride);                                                                         \
    INTEGER(name.alignment)
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- A job ---- */

static void write_problem(FILE *out, const tp_job *job) {
    ENUM(tilepool_type, job->problem.in_type);
    ENUM(tilepool_type, job->problem.out_type);
    ENUM(tilepool_type, job->problem.compute_type);
    ENUM(tilepool_type, job->problem.index_type);
    ENUM(tilepool_op, job->problem.op);
    INTEGER(job->problem.output_index);
    ENUM(tilepool_nan, job->problem.nan);
    ENUM(tilepool_index_mode, job->problem.index_mode);
    ENUM(tilepool_divisor, job->problem.divisor);
    INTEGER(job->problem.divisor_number);
    REAL(job->problem.p);
    REALS(job->problem.op_parameters);
    INTEGER(job->problem.ddof);
    INTEGER(job->problem.min_count);
    REAL(job->problem.fill);
    INTEGER(job->op.values);
    INTEGER(job->op.facts);
    INTEGER(job->op.digest);
    INTEGER(job->ending.given);
    REAL(job->ending.scale);
    REAL(job->ending.shift);
    REAL(job->ending.low);
    REAL(job->ending.high);
    REAL(job->ending.blend);
}

static void write_window(FILE *out, const tp_job *job) {
    INTEGER(job->window.size);
    ENUM(tilepool_window_kind, job->window.kind);
    ENUM(tilepool_rounding, job->window.rounding);
    ENUM(tilepool_padding, job->window.padding);
    INTEGERS(job->window.length);
    INTEGERS(job->window.stride);
    INTEGERS(job->window.dilation);
    INTEGERS(job->window.pad_before);
    INTEGERS(job->window.pad_after);
    INTEGERS(job->window.outputs);
    ENUM(tilepool_border, job->window.border);
    REAL(job->window.border_number);
    ENUM(tilepool_type, job->window.bounds_type);
    INTEGER(job->window.max_boxes);
    REAL(job->window.spatial_scale);
    INTEGER(job->window.sampling_ratio);
    INTEGER(job->window.aligned);
    MEMBERS(job->axis, .x_extent);
    MEMBERS(job->axis, .y_extent);
    MEMBERS(job->axis, .length);
    MEMBERS(job->axis, .stride);
    MEMBERS(job->axis, .dilation);
    MEMBERS(job->axis, .before);
    MEMBERS(job->axis, .after);
}

static void write_tensors(FILE *out, const tp_job *job) {
    TENSOR(job->x);
    TENSOR(job->y);
    TENSOR(job->indices);
    TENSOR(job->dx);
    TENSOR(job->mask);
}

void tp_write_job(FILE *out, const tp_job *job) {
    INTEGER(job->backward);
    INTEGER(job->unpools);
    INTEGER(job->masked);
    INTEGER(job->spatial_rank);
    write_problem(out, job);
    write_window(out, job);
    write_tensors(out, job);
}

/* ---- A launch ---- */

static void write_divider(FILE *out, const char *name, const tp_divider *divider) {
    write_integer(out, member_of(name, "value").chars, "", divider->value);
    write_integer(out, member_of(name, "multiplier").chars, "", divider->multiplier);
    write_integer(out, member_of(name, "shift").chars, "", divider->shift);
}

static void write_axis(FILE *out, const char *name, const tp_axis *axis) {
    write_divider(out, member_of(name, "x_extent").chars, &axis->x_extent);
    write_divider(out, member_of(name, "y_extent").chars, &axis->y_extent);
    write_divider(out, member_of(name, "stride").chars, &axis->stride);
    write_divider(out, member_of(name, "dilation").chars, &axis->dilation);
    write_integer(out, member_of(name, "length").chars, "", axis->length);
    write_integer(out, member_of(name, "before").chars, "", axis->before);
    write_integer(out, member_of(name, "after").chars, "", axis->after);
    write_divider(out, member_of(name, "common").chars, &axis->common);
    write_divider(out, member_of(name, "period").chars, &axis->period);
    write_integer(out, member_of(name, "inverse").chars, "", axis->inverse);
}

static void write_view(FILE *out, const char *name, const tp_view *view) {
    for (int axis = 0; axis < TP_AXES; axis++) {
        write_integer(out, element(member_of(name, "stride").chars, axis, "").chars, "",
                      view->stride[axis]);
        write_integer(out, element(member_of(name, "step").chars, axis, "").chars, "",
                      view->step[axis]);
    }
    write_integer(out, member_of(name, "dense_sample").chars, "", view->dense_sample);
}

static void write_choices(FILE *out, const tp_launch *launch) {
    INTEGER(launch->args.choices.op);
    INTEGER(launch->args.choices.facts);
    INTEGER(launch->args.choices.input_type);
    INTEGER(launch->args.choices.output_type);
    INTEGER(launch->args.choices.rounding_type);
    INTEGER(launch->args.choices.indexing);
    INTEGER(launch->args.choices.skips_nan);
    INTEGER(launch->args.choices.masked);
    INTEGER(launch->args.choices.counts);
    INTEGER(launch->args.choices.empty_is_nan);
    INTEGER(launch->args.choices.divisor);
    INTEGER(launch->args.choices.ending);
    INTEGER(launch->args.choices.replaces);
    INTEGER(launch->args.choices.power);
    INTEGER(launch->args.choices.large_divisor);
    INTEGER(launch->args.choices.window_kind);
    INTEGER(launch->args.choices.dilated);
    INTEGER(launch->args.choices.border);
    INTEGER(launch->args.choices.least_count);
    INTEGER(launch->args.choices.first_pass);
    INTEGER(launch->args.choices.last_pass);
    INTEGER(launch->args.choices.long_sum);
    INTEGER(launch->args.choices.sizes);
    INTEGER(launch->args.choices.contiguous);
    INTEGER(launch->args.choices.shared);
}

static void write_common_arguments(FILE *out, const tp_launch *launch) {
    const tp_args *args = &launch->args;
    INTEGER(launch->args.channels);
    EACH(i, args->item_count)
    write_divider(out, element("launch->args.item_count", i, "").chars, &args->item_count[i]);
    INTEGER(launch->args.bound_bytes);
    INTEGER(launch->args.lookahead);
    INTEGER(launch->args.streaming_batch);
    for (int i = 0; i < 3; i++) {
        write_axis(out, element("launch->args.pass", i, "").chars, &args->pass[i]);
        write_divider(out, element("launch->args.tap_stride", i, "").chars, &args->tap_stride[i]);
    }
    INTEGERS(launch->args.index_stride);
    REAL(launch->args.divisor_number);
    REALS(launch->args.parameter);
    REAL(launch->args.scale);
    REAL(launch->args.shift);
    REAL(launch->args.low);
    REAL(launch->args.high);
    REAL(launch->args.blend);
    INTEGER(launch->args.min_count);
    REAL(launch->args.fill);
    REAL(launch->args.border_constant);
    INTEGER(launch->args.border_copies);
    write_divider(out, "launch->args.merged_channels", &args->merged_channels);
    write_choices(out, launch);
    for (int i = 0; i < launch->key.views; i++)
        write_view(out, element("launch->args.view", i, "").chars, &args->view[i]);
}

/* Writes one argument of a type that tp_declare takes, and returns where the next begins. */
static const char *write_own_argument(FILE *out, tp_token type, const char *name, const char *at) {
    union {
        tp_i64 integer;
        tp_divider divider;
        tp_axis axis;
    } value;
    const bool is_axis = tp_token_is(type, "tp_axis"), is_divider = tp_token_is(type, "tp_divider");
    const size_t size = is_axis      ? sizeof value.axis
                        : is_divider ? sizeof value.divider
                                     : sizeof value.integer;
    memcpy(&value, at, size);
    if (is_axis)
        write_axis(out, name, &value.axis);
    else if (is_divider)
        write_divider(out, name, &value.divider);
    else
        write_integer(out, name, "", value.integer);
    return at + size;
}

/* The arguments that a pipeline declares follow the views that its kernel uses. */
static void write_own_arguments(FILE *out, const tp_launch *launch) {
    const char *at = (const char *)(launch->args.view + launch->key.views);
    fprintf(out, "    struct { %s } own;\n    memset(&own, 0, sizeof own);\n",
            launch->key.declarations);
    tp_token type = {0};
    TP_EACH_TOKEN(token, launch->key.declarations) {
        if (tp_token_is(token, "tp_i64 tp_divider tp_axis")) {
            type = token;
        } else if (tp_token_is_name(token)) {
            const char *after = token.start + token.length;
            const int count = *after == '[' ? (int)strtol(after + 1, NULL, 10) : 1;
            tp_text name = {0};
            tp_append(&name, "own.%.*s", (int)token.length, token.start);
            for (int i = 0; i < count; i++)
                at = write_own_argument(
                    out, type, *after == '[' ? element(name.chars, i, "").chars : name.chars, at);
        }
    }
    fprintf(out,
            "    memcpy((char *)&launch->args + offsetof(tp_args, view) + %d * sizeof(tp_view), "
            "&own, sizeof own);\n",
            launch->key.views);
}

void tp_write_launch(FILE *out, const tp_launch *launch) {
    INTEGER(launch->key.threads);
    INTEGER(launch->args_bytes);
    INTEGER(launch->items_per_sample);
    INTEGER(launch->items_per_block);
    INTEGER(launch->cost_per_sample);
    INTEGER(launch->items_per_count);
    INTEGER(launch->cost_per_count);
    INTEGER(launch->run_items.position_weight);
    INTEGER(launch->run_items.range_weight);
    INTEGER(launch->run_items.per_item);
    INTEGER(launch->run_items.least_length);
    EACH(i, launch->binding)
    write_integer(out, element("launch->binding", i, ".buffer").chars, "(tp_buffer)",
                  launch->binding[i].buffer);
    MEMBERS(launch->binding, .offset);
    MEMBERS(launch->binding, .place);
    MEMBERS(launch->binding, .sample_bytes);
    write_common_arguments(out, launch);
    if (launch->key.declarations[0])
        write_own_arguments(out, launch);
}
