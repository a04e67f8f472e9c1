#include "src/compiler/rtc.h"

#include "problems/error.h"
#include "problems/text.h"
#include "src/system/environment.h"
#include "src/system/library.h"
#include "src/system/wait.h"
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* Multiply-adds are not contracted, so that a GPU rounds as the emulator does. */
const char *const tp_amd_options[] = {"-O3", "-std=c++17", "-ffp-contract=off", NULL};
static const char *const nvidia_options[] = {"--std=c++17", "--fmad=false", NULL};

#define IN_ROCM .root = "ROCM_PATH", .usual_root = "/opt/rocm"
static const tp_library_search hiprtc_search = {"libhiprtc", "TILEPOOL_HIPRTC_LIBRARY", IN_ROCM,
                                                .versions = {".7", ".6", ".5", ""}};
static const tp_library_search comgr_search = {"libamd_comgr", "TILEPOOL_COMGR_LIBRARY", IN_ROCM,
                                               .versions = {".3", ".2", ""}};

/* Before ROCm 7 the runtime holds a compiler of its own release, and in 5.2 there is no other. */
static tilepool_status open_hiprtc(const void *runtime, void **library) {
    Dl_info info;
    if (!tp_environment(hiprtc_search.variable) && runtime && dladdr(runtime, &info)) {
        *library = dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
        if (*library && dlsym(*library, "hiprtcCompileProgram"))
            return TILEPOOL_OK;
    }
    return tp_library_open(&hiprtc_search, runtime, library);
}

/* hiprtc crashes on a chip that it does not know. Its code generator, comgr, can list them. */
static bool hiprtc_knows(const tp_rtc *rtc, const char *chip) {
    void *comgr;
    int (*isa_count)(size_t * count), (*isa_name)(size_t index, const char **name);
    size_t count;
    if (tp_library_open(&comgr_search, (const void *)rtc->compile, &comgr) ||
        tp_library_function(comgr, "amd_comgr_get_isa_count", &isa_count) ||
        tp_library_function(comgr, "amd_comgr_get_isa_name", &isa_name) || isa_count(&count))
        return true; /* it is linked in, so the compiler is as new as the runtime */
    for (size_t i = 0; i < count; i++) {
        const char *name; /* amdgcn-amd-amdhsa--gfx90a */
        if (isa_name(i, &name) == 0 && strrchr(name, '-') &&
            strcmp(strrchr(name, '-') + 1, chip) == 0)
            return true;
    }
    return false;
}

static bool nvrtc_knows(void *library, const char *chip) {
    int (*arch_count)(int *count), (*list_archs)(int *archs);
    int count, archs[256];
    if (tp_library_function(library, "nvrtcGetNumSupportedArchs", &arch_count) ||
        tp_library_function(library, "nvrtcGetSupportedArchs", &list_archs) || arch_count(&count) ||
        count > 256 || list_archs(archs))
        return false;
    for (int i = 0; i < count; i++)
        if (archs[i] == strtol(chip + strlen("sm_"), NULL, 10))
            return true;
    return false;
}

typedef struct nvrtc_need {
    const char *chip;
    int driver_major;
} nvrtc_need;

/* A driver loads the code of any toolkit up to its own major release. If this NVRTC does not suit,
 * the error message says why. */
static bool nvrtc_suits(void *library, const void *user) {
    const nvrtc_need *need = user;
    int (*version)(int *major, int *minor), major = 0, minor = 0;
    if (tp_library_function(library, "nvrtcVersion", &version) == TILEPOOL_OK)
        version(&major, &minor);
    if (need->driver_major && major > need->driver_major)
        return tp_fail(false,
                       "this nvrtc is %d.%d, but the driver is for CUDA %d: update it, or name an "
                       "older libnvrtc in TILEPOOL_NVRTC_LIBRARY",
                       major, minor, need->driver_major);
    return nvrtc_knows(library, need->chip) ||
           tp_fail(false, "this nvrtc does not know %s", need->chip);
}

static bool open_nvrtc(const nvrtc_need *need, void **library) {
    const tp_library_search search = {"libnvrtc",
                                      "TILEPOOL_NVRTC_LIBRARY",
                                      "CUDA_PATH",
                                      "/usr/local/cuda",
                                      {".13", ".12", ".11.2", ""},
                                      nvrtc_suits,
                                      need};
    return tp_library_open(&search, NULL, library) == TILEPOOL_OK && nvrtc_suits(*library, need);
}

static tilepool_status find_functions(void *library, bool amd, tp_rtc *rtc) {
    const struct {
        const char *name;
        void *pointer;
    } functions[] = {{"Version", &rtc->version},
                     {"GetErrorString", &rtc->error_text},
                     {"CreateProgram", &rtc->create},
                     {"DestroyProgram", &rtc->destroy},
                     {"CompileProgram", &rtc->compile},
                     {"GetProgramLogSize", &rtc->log_size},
                     {"GetProgramLog", &rtc->log},
                     {amd ? "GetCodeSize" : "GetCUBINSize", &rtc->code_size},
                     {amd ? "GetCode" : "GetCUBIN", &rtc->code}};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s%s", rtc->name, functions[i].name);
        TP_TRY(tp_library_function(library, name, functions[i].pointer));
    }
    return TILEPOOL_OK;
}

static tilepool_status check(const tp_rtc *rtc, const char *call, int result) {
    if (result)
        return tp_fail(TILEPOOL_FAILED, "%s%s: %s", rtc->name, call, rtc->error_text(result));
    return TILEPOOL_OK;
}

/* The version number is too coarse, but the file's full name has the release and build. */
static tilepool_status identify(const tp_rtc *rtc, char identity[TP_IDENTITY_CAPACITY]) {
    int major, minor;
    TP_TRY(check(rtc, "Version", rtc->version(&major, &minor)));
    Dl_info info;
    char path[PATH_MAX];
    if (!dladdr((const void *)rtc->compile, &info) || !realpath(info.dli_fname, path))
        path[0] = '\0';
    int length =
        snprintf(identity, TP_IDENTITY_CAPACITY, "%s %d.%d %.512s", rtc->name, major, minor, path);
    for (const char *const *option = rtc->options; *option; option++)
        length += snprintf(identity + length, TP_IDENTITY_CAPACITY - length, " %s", *option);
    return TILEPOOL_OK;
}

tilepool_status tp_rtc_open_for_driver(const tp_chip *chip, const void *runtime, int driver_major,
                                       tp_rtc *rtc, char identity[TP_IDENTITY_CAPACITY]) {
    const bool amd = chip->vendor == TP_VENDOR_AMD;
    *rtc = (tp_rtc){.name = amd ? "hiprtc" : "nvrtc",
                    .options = amd ? tp_amd_options : nvidia_options};
    snprintf(rtc->architecture, sizeof rtc->architecture, "--gpu-architecture=%s", chip->name);
    void *library;
    const bool opened = amd ? open_hiprtc(runtime, &library) == TILEPOOL_OK
                            : open_nvrtc(&(nvrtc_need){chip->name, driver_major}, &library);
    if (!opened || find_functions(library, amd, rtc))
        return TILEPOOL_UNSUPPORTED;
    if (amd && !hiprtc_knows(rtc, chip->name))
        return tp_fail(TILEPOOL_UNSUPPORTED, "this hiprtc does not know %s", chip->name);
    return identify(rtc, identity);
}

/* Returns the compiler's log, which the caller frees, or NULL if it printed nothing. */
static char *read_log(const tp_rtc *rtc, void *program) {
    size_t size = 0;
    char *log = rtc->log_size(program, &size) == 0 && size > 1 ? calloc(1, size + 1) : NULL;
    if (log && rtc->log(program, log) == 0 && log[0])
        return log;
    free(log);
    return NULL;
}

/* hiprtc includes hiprtc_runtime.h before the source. In ROCm 6.3, that header's part for gfx942
 * does not compile with -fno-lax-vector-conversions. If every error lies in the header, the source
 * itself has passed that check and can be compiled again without the flag. */
static bool blames_only_its_header(const char *log) {
    const char *error = strstr(log, ": error");
    const bool has_errors = error != NULL;
    for (; error; error = strstr(error + 1, ": error")) {
        const char *line = memrchr(log, '\n', error - log);
        const char *header = strstr(line ? line : log, "/hiprtc_runtime.h:");
        if (!header || header > error)
            return false;
    }
    return has_errors;
}

static tilepool_status copy_code(const tp_rtc *rtc, void *program, char **code, size_t *size) {
    TP_TRY(check(rtc, "GetCodeSize", rtc->code_size(program, size)));
    *code = malloc(*size);
    if (!*code)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    const tilepool_status status = check(rtc, "GetCode", rtc->code(program, *code));
    if (status != TILEPOOL_OK) {
        free(*code);
        *code = NULL;
    }
    return status;
}

static tilepool_status build(const tp_rtc *rtc, const char *source, bool is_strict, bool *warned,
                             char **code, size_t *size) {
    void *program;
    TP_TRY(check(rtc, "CreateProgram", rtc->create(&program, source, "kernel.cu", 0, NULL, NULL)));
    tp_command options = {0};
    TP_COMMAND_ADD(&options, rtc->architecture);
    tp_command_add(&options, rtc->options);
    if (is_strict)
        tp_add_strictness(source, &options);
    const bool failed =
        check(rtc, "CompileProgram", rtc->compile(program, options.count, options.argument)) !=
        TILEPOOL_OK;
    char *log = read_log(rtc, program);
    if (log)
        tp_set_error("%s\n%s", failed ? tilepool_error() : rtc->name, log);
    const bool blames_header = log && blames_only_its_header(log);
    const bool blames_source = log && !blames_header && tp_log_blames_source(log);
    *warned = !failed && log;
    free(log);
    tilepool_status status = blames_source ? TP_BAD_SOURCE : TILEPOOL_FAILED;
    if (!failed)
        status = copy_code(rtc, program, code, size);
    rtc->destroy(&program);
    if (is_strict && blames_header)
        return build(rtc, source, false, warned, code, size);
    return status;
}

/* Nothing can stop these compilers, and they need a deep stack. So each compile has a thread, and
 * all its own data, so that the caller can leave it behind. */
typedef struct compilation {
    atomic_int owners;
    tp_rtc rtc;
    tilepool_status status;
    tp_text message;
    bool warned;
    char *code;
    size_t size;
    char source[];
} compilation;

enum { COMPILER_STACK_BYTES = 16 << 20 };

static void disown(compilation *job) {
    if (--job->owners == 0) {
        free(job->code);
        free(job);
    }
}

static void *compile_alone(void *user) {
    compilation *job = user;
    /* LLVM installs a signal stack of its own, which AddressSanitizer would try to unmap. */
    stack_t signal_stack;
    sigaltstack(NULL, &signal_stack);
    const bool is_amd = job->rtc.options == tp_amd_options;
    job->status = build(&job->rtc, job->source, is_amd, &job->warned, &job->code, &job->size);
    sigaltstack(&signal_stack, NULL);
    tp_append(&job->message, "%s", tilepool_error());
    disown(job);
    return NULL;
}

static bool has_ended(void *user) {
    return ((compilation *)user)->owners == 1;
}

/* Returns an errno. The thread leaves all signals to the program's own. */
static int start_thread(compilation *job, pthread_t *thread) {
    pthread_attr_t settings;
    sigset_t all, callers;
    pthread_attr_init(&settings);
    pthread_attr_setstacksize(&settings, COMPILER_STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &callers);
    const int error = pthread_create(thread, &settings, compile_alone, job);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pthread_attr_destroy(&settings);
    return error;
}

tilepool_status tp_rtc_compile(const tp_rtc *rtc, const char *source, bool *warned, char **code,
                               size_t *size) {
    double seconds;
    TP_TRY(tp_compile_time_limit(&seconds));
    compilation *job = calloc(1, sizeof *job + strlen(source) + 1);
    if (!job)
        return tp_fail(TILEPOOL_NO_MEMORY, "out of memory");
    job->owners = 2;
    job->rtc = *rtc;
    memcpy(job->source, source, strlen(source) + 1);
    pthread_t thread;
    const int error = start_thread(job, &thread);
    if (error) {
        free(job);
        return tp_fail(TILEPOOL_FAILED, "cannot make a thread for %s: %s", rtc->name,
                       strerror(error));
    }
    tilepool_status status = tp_wait(rtc->name, seconds, has_ended, job);
    if (status != TILEPOOL_OK) {
        pthread_detach(thread);
        disown(job);
        return status;
    }
    pthread_join(thread, NULL);
    status = job->status;
    if (status != TILEPOOL_OK || job->warned)
        tp_set_error("%s", job->message.chars);
    if (warned)
        *warned = job->warned;
    *code = job->code;
    *size = job->size;
    free(job);
    return status;
}
