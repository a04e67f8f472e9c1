/* The command loses no file, and leaves none half written. */
#include "problems/text.h"
#include "src/system/file.h"
#include "tests/command/scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(a_failed_write_leaves_the_old_output_whole) {
    static const float zeros[1 << 22];
    write_x();
    succeeds(RUN "x.npy -o y.npy");
    refuses(1, RUN "--op min x.npy -o y.npy --indices /dev/full", "No space left");
    refuses(1, RUN "--op min x.npy -o y.npy --indices absent/i.npy", "absent/i.npy: cannot write");
    write_npy("x.npy", "<f4", "1, 1, 2048, 2048", zeros, sizeof zeros);
    file_size_limit = 3 << 20;
    refuses(1, RUN "x.npy -o y.npy", "y.npy: cannot write: File too large");
    assert_y("y.npy");
}

/* Nobody reads the pipe, so the command waits there with y half done. */
TEST(an_interrupt_leaves_the_old_output_whole) {
    write_x();
    succeeds(RUN "x.npy -o y.npy");
    require(mkfifo("pipe", 0600) == 0);
    const int files = count_files();
    const pid_t command = start(RUN "--op min x.npy -o y.npy --indices pipe");
    for (int waits = 0; count_files() == files && waits < 6000; waits++)
        usleep(10000);
    const int files_in_between = count_files();
    kill(command, SIGINT);
    assert_int_equal(finish(command), -SIGINT);
    assert_int_equal(files_in_between, files + 1);
    assert_int_equal(count_files(), files);
    assert_y("y.npy");
}

TEST(an_output_keeps_its_link_and_its_mode) {
    struct stat status;
    write_x();
    write_file("kept.npy", "", 0);
    require(chmod("kept.npy", 0640) == 0 && symlink("kept.npy", "y.npy") == 0);
    succeeds(RUN "x.npy -o y.npy");
    assert_y("kept.npy");
    require(stat("kept.npy", &status) == 0);
    assert_int_equal(status.st_mode & 0777, 0640);
}

TEST(a_link_to_no_file_yet_is_followed) {
    write_x();
    require(mkdir("links", 0700) == 0 && symlink("../y.npy", "links/y.npy") == 0);
    refuses(2, RUN "x.npy -o y.npy --indices links/y.npy", "both name");
    succeeds(RUN "x.npy -o links/y.npy");
    assert_y("y.npy");
    require(symlink("loop", "loop") == 0);
    refuses(1, RUN "x.npy -o loop", "symbolic links");
}

TEST(indices_replace_neither_the_input_nor_the_output_by_any_name) {
    static const char *const names[] = {"x.npy", "./x.npy", "here/x.npy", "soft", "hard"};
    write_x();
    write_npy("other.npy", "<f4", "1, 1, 2, 4", X);
    require(symlink(".", "here") == 0 && symlink("x.npy", "soft") == 0 &&
            link("x.npy", "hard") == 0);
    for (int i = 0; i < COUNT(names); i++) {
        tp_text onto_input = {0}, from_alias = {0}, onto_output = {0};
        tp_append(&onto_input, RUN "x.npy -o y.npy --indices %s", names[i]);
        tp_append(&from_alias, RUN "%s -o y.npy --indices x.npy", names[i]);
        tp_append(&onto_output, RUN "other.npy -o x.npy --indices %s", names[i]);
        refuses(2, onto_input.chars, "same file as the input");
        refuses(2, from_alias.chars, "same file as the input");
        refuses(2, onto_output.chars, "both name");
    }
    refuses(2, RUN "x.npy -o /dev/stdout --indices stdout", "both name");
    succeeds(RUN "x.npy -o /dev/null --indices /dev/null");
    succeeds(RUN "x.npy -o x.npy");
    assert_y("x.npy");
}

static const char LOG[] = "an earlier line\n";
enum { LOG_BYTES = sizeof LOG - 1, Y_FILE_BYTES = 136 };

static void send_output_to_log(int flags) {
    close(output_descriptor);
    output_descriptor = open("log", O_WRONLY | O_CREAT | O_TRUNC | flags, 0600);
    require(write(output_descriptor, LOG, LOG_BYTES) == LOG_BYTES);
}

/* Moves what follows the log's first line into the file `added`, and returns its size. */
static size_t added_to_log(void) {
    char *bytes = NULL;
    size_t size = 0;
    assert_ok(tp_file_read("log", &bytes, &size));
    require(size >= LOG_BYTES && !memcmp(bytes, LOG, LOG_BYTES));
    write_file("added", bytes + LOG_BYTES, size - LOG_BYTES);
    free(bytes);
    return size - LOG_BYTES;
}

TEST(a_descriptor_is_written_from_where_it_stands) {
    static const char *const names[] = {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1",
                                        "/dev/./fd//1", "link"};
    write_x();
    require(symlink("/dev/stdout", "link") == 0);
    for (int i = 0; i < 2 * COUNT(names); i++) {
        tp_text words = {0};
        tp_append(&words, RUN "x.npy -o %s", names[i / 2]);
        send_output_to_log(i % 2 ? O_APPEND : 0);
        succeeds(words.chars);
        added_to_log();
        assert_y("added");
        assert_int_equal(lseek(output_descriptor, 0, SEEK_CUR), LOG_BYTES + Y_FILE_BYTES);
    }
    tp_text of_this_test = {0};
    send_output_to_log(O_APPEND);
    tp_append(&of_this_test, RUN "x.npy -o /proc/%d/fd/%d", getpid(), output_descriptor);
    succeeds(of_this_test.chars);
    added_to_log();
    assert_y("added");
}

TEST(a_descriptor_that_is_not_open_for_writing_is_refused) {
    write_x();
    output_descriptor = open("x.npy", O_RDONLY);
    refuses(1, RUN "x.npy -o /dev/stdout", "Bad file descriptor");
    refuses(1, RUN "x.npy -o /dev/fd/999", "Bad file descriptor");
    succeeds(RUN "x.npy -o y.npy");
    assert_y("y.npy");
}

TEST(a_failure_or_an_interrupt_takes_back_what_a_log_was_given) {
    write_x();
    send_output_to_log(O_APPEND);
    refuses(1, RUN "x.npy -o /dev/stdout --indices /dev/full", "No space left");
    assert_int_equal(added_to_log(), 0);

    require(mkfifo("pipe", 0600) == 0);
    const pid_t command = start(RUN "x.npy -o /dev/stdout --indices pipe");
    for (int waits = 0; !added_to_log() && waits < 6000; waits++)
        usleep(10000);
    const size_t in_between = added_to_log();
    kill(command, SIGINT);
    assert_int_equal(finish(command), -SIGINT);
    assert_int_equal(in_between, Y_FILE_BYTES);
    assert_int_equal(added_to_log(), 0);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_failed_write_leaves_the_old_output_whole),
        IN_SCRATCH(an_interrupt_leaves_the_old_output_whole),
        IN_SCRATCH(an_output_keeps_its_link_and_its_mode),
        IN_SCRATCH(a_link_to_no_file_yet_is_followed),
        IN_SCRATCH(indices_replace_neither_the_input_nor_the_output_by_any_name),
        IN_SCRATCH(a_descriptor_is_written_from_where_it_stands),
        IN_SCRATCH(a_descriptor_that_is_not_open_for_writing_is_refused),
        IN_SCRATCH(a_failure_or_an_interrupt_takes_back_what_a_log_was_given),
    };
    command_path = arguments[count - 1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
