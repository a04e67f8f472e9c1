#include "tests/command/scratch.h"

#include "src/system/file.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

const char *command_path;
rlim_t file_size_limit;
int output_descriptor, errors_descriptor;
char *output, *errors;
static const char *compiler_fault;
static struct rusage latest_usage;
static char folder[TP_FOLDER_CAPACITY];

int enter_scratch(void **state) {
    (void)state;
    file_size_limit = 0;
    compiler_fault = NULL;
    output_descriptor = errors_descriptor = -1;
    assert_ok(tp_temp_dir_make(folder));
    require(chdir(folder) == 0);
    write_file("stdout", "", 0);
    write_file("stderr", "", 0);
    return 0;
}

int leave_scratch(void **state) {
    (void)state;
    tp_temp_dir_remove(folder);
    return chdir("/");
}

void use_faulty_compiler(const char *fault) {
    compiler_fault = fault;
}

pid_t start(const char *words) {
    const pid_t command = fork();
    require(command >= 0);
    if (command)
        return command;
    char *arguments[64] = {(char *)command_path}, *rest = strdup(words);
    for (int i = 1; *words && (arguments[i] = strsep(&rest, " ")); i++)
        for (char *tilde = arguments[i]; (tilde = strchr(tilde, '~'));)
            *tilde = ' ';
    signal(SIGINT, SIG_DFL);
    if (compiler_fault) {
        setenv("TILEPOOL_CC", FAULTY_CC, 1);
        setenv("FAULT", compiler_fault, 1);
        setenv("TILEPOOL_CACHE_DIR", "off", 1);
    }
    if (file_size_limit)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){file_size_limit, file_size_limit});
    if (freopen("stdout", "w", stdout) && freopen("stderr", "w", stderr) &&
        (output_descriptor < 0 || dup2(output_descriptor, STDOUT_FILENO) >= 0) &&
        (errors_descriptor < 0 || dup2(errors_descriptor, STDERR_FILENO) >= 0))
        execv(command_path, arguments);
    _exit(127);
}

int finish(pid_t command) {
    int status = 0;
    size_t size = 0;
    struct rusage usage;
    require(wait4(command, &status, 0, &usage) == command);
    require(usage.ru_maxrss < 1000000); /* kilobytes */
    latest_usage = usage;
    free(output);
    free(errors);
    assert_ok(tp_file_read("stdout", &output, &size));
    assert_ok(tp_file_read("stderr", &errors, &size));
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void succeeds(const char *words) {
    require_that(finish(start(words)) == 0, "%s\n%s", words, errors);
}

void refuses(int status, const char *words, const char *cause) {
    const int files = count_files(), got = finish(start(words));
    require_that(got == status, "%s\nended with %d: %s", words, got, errors);
    assert_contains(errors, cause);
    /* Processor time, which other work on the machine does not stretch. */
    require(latest_usage.ru_utime.tv_sec + latest_usage.ru_stime.tv_sec < 5);
    assert_int_equal(count_files(), files);
}

int count_files(void) {
    DIR *listing = opendir(".");
    int count = 0;
    require(listing);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

void write_header_and_data(const char *path, int version, const char *dict, const void *data,
                           size_t size) {
    const uint32_t length = strlen(dict) + 1;
    FILE *file = fopen(path, "wb");
    require(file);
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    fwrite(&length, version == 1 ? 2 : 4, 1, file);
    fprintf(file, "%s\n", dict);
    require(fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static const char *dict_of(const char *descr, const char *shape) {
    static char dict[256];
    snprintf(dict, sizeof dict, "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr,
             shape);
    return dict;
}

void write_npy(const char *path, const char *descr, const char *shape, const void *data,
               size_t size) {
    write_header_and_data(path, 1, dict_of(descr, shape), data, size);
}

void assert_npy(const char *path, const char *descr, const char *shape, const void *data,
                size_t size) {
    enum { HEADER = 128 };
    char *bytes = NULL;
    size_t length = 0;
    assert_ok(tp_file_read(path, &bytes, &length));
    assert_int_equal(length, HEADER + size);
    assert_memory_equal(bytes, "\x93NUMPY\1\0\x76\0", 10);
    assert_contains(bytes + 10, dict_of(descr, shape));
    assert_int_equal(bytes[HEADER - 1], '\n');
    assert_memory_equal(bytes + HEADER, data, size);
    free(bytes);
}
