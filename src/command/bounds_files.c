#include "src/command/bounds_files.h"

#include "problems/bounds.h"
#include "problems/error.h"
#include "problems/job_limits.h"
#include "problems/names.h"
#include "src/command/npy.h"
#include "src/reference/element.h"
#include "tile/box_limits.h"

#include <inttypes.h>
#include <stdlib.h>

/* numpy gives an empty list one axis and a float type, so such a file is right for anything. */
static bool is_empty_list(const tp_npy *npy) {
    return npy->rank == 1 && npy->shape[0] == 0;
}

static tilepool_status check_form(const tp_npy *npy, bool of_boxes) {
    if (is_empty_list(npy))
        return TILEPOOL_OK;
    if (npy->kind == 'b' || (npy->kind == 'f' && !of_boxes))
        return tp_fail(TILEPOOL_INVALID, "%s: the dtype is %s, but %s", npy->path, npy->dtype,
                       of_boxes ? "boxes are numbers" : "the bounds of ranges are integers");
    if (of_boxes ? npy->rank == 2 && npy->shape[1] == TP_BOX_COLUMNS : npy->rank == 1)
        return TILEPOOL_OK;
    return tp_fail(TILEPOOL_INVALID, "%s: the shape is %s, but %s", npy->path,
                   tp_npy_shape_text(npy).chars,
                   of_boxes ? "boxes are Kx5: the image's number, left, top, right and bottom"
                            : "the bounds of ranges have one axis");
}

/* Reads the rows of an open file as i64 bounds, or as f64 boxes. The caller frees *values. */
static tilepool_status read_rows(const tp_npy *npy, bool of_boxes, void **values) {
    TP_TRY(check_form(npy, of_boxes));
    const int64_t extent[5] = {1, npy->shape[0], 1, 1, of_boxes ? TP_BOX_COLUMNS : 1};
    if (extent[1] <= TP_MAX_ELEMENTS)
        *values = calloc((size_t)(extent[1] * extent[4]) + 1, sizeof(int64_t));
    if (!*values)
        return tp_fail(TILEPOOL_NO_MEMORY, "%s: out of memory for %" PRId64 " rows", npy->path,
                       extent[1]);
    const tp_array array = {.tensor = tp_dense_tensor(extent, 1, TILEPOOL_CHANNELS_FIRST),
                            .spatial_rank = 1,
                            .type = of_boxes ? TILEPOOL_F64 : TILEPOOL_I64,
                            .origin = *values};
    tp_misfits misfits;
    TP_TRY(tp_npy_read(npy, &array, &misfits));
    if (misfits.count)
        return tp_fail(TILEPOOL_INVALID, "%s: the bound %s is past the end of any axis", npy->path,
                       misfits.first.chars);
    return TILEPOOL_OK;
}

/* `npy` keeps the header of the file, which is closed. */
static tilepool_status read_file(const char *path, bool of_boxes, tp_npy *npy, void **values) {
    tilepool_status status = tp_npy_open(path, npy);
    if (status == TILEPOOL_OK)
        status = read_rows(npy, of_boxes, values);
    tp_npy_close(npy);
    return status;
}

/* A plan needs room for one range or box, even if the run has none. */
static void imply_flags(tp_bounds_files *files, tp_flags *flags, tp_flag most, tilepool_type type) {
    tp_append(&files->most, "%" PRId64, tp_max(files->count, 1));
    if (!flags->value[most])
        flags->value[most] = files->most.chars;
    if (!flags->value[TP_FLAG_BOUNDS_TYPE])
        flags->value[TP_FLAG_BOUNDS_TYPE] = tp_type_name(type);
}

static tilepool_status read_boxes(tp_bounds_files *files, tp_flags *flags) {
    if (!flags->value[TP_FLAG_ROI_POOL] && !flags->value[TP_FLAG_ROI_ALIGN])
        return tp_fail(TILEPOOL_INVALID, "--boxes needs --roi-pool O or --roi-align O, where O is "
                                         "the size that each box is pooled to");
    tp_npy npy;
    TP_TRY(read_file(files->path, true, &npy, (void **)&files->boxes));
    files->count = npy.shape[0];
    imply_flags(files, flags, TP_FLAG_MAX_BOXES,
                npy.type == TILEPOOL_F64 ? TILEPOOL_F64 : TILEPOOL_F32);
    return TILEPOOL_OK;
}

static tilepool_status read_ranges(tp_bounds_files *files, tp_flags *flags) {
    static const tp_flag other_kinds[] = {TP_FLAG_WINDOW, TP_FLAG_ADAPTIVE, TP_FLAG_ROI_POOL,
                                          TP_FLAG_ROI_ALIGN};
    for (size_t i = 0; i < sizeof other_kinds / sizeof *other_kinds; i++)
        if (flags->value[other_kinds[i]])
            return tp_fail(TILEPOOL_INVALID, "%s does not go with %s, whose ranges are the windows",
                           tp_flag_names[other_kinds[i]].name,
                           files->ends_path ? "--starts" : "--offsets");
    tp_npy starts, ends;
    TP_TRY(read_file(files->path, false, &starts, (void **)&files->starts));
    ends = starts;
    if (files->ends_path)
        TP_TRY(read_file(files->ends_path, false, &ends, (void **)&files->ends));
    if (starts.shape[0] != ends.shape[0])
        return tp_fail(TILEPOOL_INVALID, "%s has %" PRId64 " starts, but %s has %" PRId64 " ends",
                       starts.path, starts.shape[0], ends.path, ends.shape[0]);
    files->count = starts.shape[0] - !files->ends_path;
    if (files->count < 0)
        return tp_fail(TILEPOOL_INVALID, "%s is empty, but N ranges have N + 1 offsets",
                       files->path);
    imply_flags(files, flags, TP_FLAG_RANGES,
                starts.type == TILEPOOL_I32 && ends.type == TILEPOOL_I32 ? TILEPOOL_I32
                                                                         : TILEPOOL_I64);
    return TILEPOOL_OK;
}

tilepool_status tp_bounds_files_read(tp_bounds_files *files, const tp_request *request,
                                     tp_flags *flags) {
    const char *const *option = request->option;
    const char *offsets = option[TP_OPTION_OFFSETS], *boxes = option[TP_OPTION_BOXES];
    const char *starts = option[TP_OPTION_STARTS], *ends = option[TP_OPTION_ENDS];
    if ((offsets != NULL) + (starts || ends) + (boxes != NULL) > 1)
        return tp_fail(TILEPOOL_INVALID, "%s does not go with %s", boxes ? "--boxes" : "--offsets",
                       starts ? "--starts"
                       : ends ? "--ends"
                              : "--offsets");
    if (!starts != !ends)
        return tp_fail(TILEPOOL_INVALID, "%s needs %s; for ranges that touch, --offsets gives both",
                       starts ? "--starts" : "--ends", starts ? "--ends" : "--starts");
    files->path = boxes ? boxes : offsets ? offsets : starts;
    files->ends_path = ends;
    if (!files->path)
        return TILEPOOL_OK;
    return boxes ? read_boxes(files, flags) : read_ranges(files, flags);
}

static tilepool_status check_values(tp_bounds_files *files, const tp_job *job) {
    const tilepool_window *window = &job->window;
    const int64_t count = files->count, length = job->x.extent[4];
    if (count > tp_max_count(window))
        return tp_fail(TILEPOOL_INVALID, "there are %" PRId64 " %s is %" PRId64, count,
                       files->boxes ? "boxes, but --max-boxes" : "ranges, but --ranges",
                       tp_max_count(window));
    if (files->boxes) {
        for (int64_t i = 0; i < count * TP_BOX_COLUMNS; i++)
            files->boxes[i] = tp_element_round(window->bounds_type, files->boxes[i]);
        return tp_check_boxes(files->boxes, TILEPOOL_F64, count, job->x.extent[0],
                              window->spatial_scale);
    }
    TP_TRY(tp_check_ranges(files->starts, files->ends, TILEPOOL_I64, count, length));
    const int64_t last = !count ? 0 : files->ends ? files->ends[count - 1] : files->starts[count];
    if (window->bounds_type == TILEPOOL_I32 && last > INT32_MAX)
        return tp_fail(TILEPOOL_INVALID, "the bound %" PRId64 " does not fit --bounds-type i32",
                       last);
    return TILEPOOL_OK;
}

tilepool_status tp_bounds_files_check(tp_bounds_files *files, const tp_job *job) {
    const tilepool_status status = files->path ? check_values(files, job) : TILEPOOL_OK;
    if (status == TILEPOOL_OK)
        return status;
    return tp_fail(status, "%s%s%s: %s", files->path, files->ends_path ? " and " : "",
                   files->ends_path ? files->ends_path : "", tilepool_error());
}

void tp_bounds_files_give(const tp_bounds_files *files, tp_harness *harness) {
    if (files->boxes)
        tp_harness_set_boxes(harness, files->boxes, files->count);
    else if (files->starts)
        tp_harness_set_ranges(harness, files->starts, files->ends ? files->ends : files->starts + 1,
                              files->count, 0);
}

void tp_bounds_files_free(tp_bounds_files *files) {
    free(files->starts);
    free(files->ends);
    free(files->boxes);
}
