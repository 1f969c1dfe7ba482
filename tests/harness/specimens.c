/* Cases that end in each way there is, for test_harness.py. The name of each starts with the verdict that it must get.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

static bool is_spoilt;

static void *require_the_impossible(void *unused)
{
    REQUIRE(unused);
    abort();
}

static void exit_badly(void)
{
    _exit(9);
}

TEST_CASE(ok_when_every_check_holds)
{
    CHECK(true);
    CHECK_EQUAL(-1, -1);
    CHECK_TEXT("a", "a");
    CHECK_BYTES("abc", "abd", 2);
}

TEST_CASE(failed_by_each_check)
{
    is_spoilt = true;
    CHECK(1 > 2);
    CHECK_EQUAL(1, 2);
    CHECK_TEXT(NULL, "a");
    CHECK_BYTES("abc", "abd", 3);
    REQUIRE(3 > 4);
    abort();
}

TEST_CASE(ok_in_a_new_worker_after_a_failure)
{
    CHECK(!is_spoilt);
    is_spoilt = true;
}

TEST_CASE(ok_in_the_same_worker_after_a_pass)
{
    CHECK(is_spoilt);
}

TEST_CASE_WITH(ok_alone_in_a_new_worker, ALONE, NULL)
{
    CHECK(!is_spoilt);
}

TEST_CASE(failed_on_another_thread)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, require_the_impossible, NULL) == 0);
    pthread_join(thread, NULL);
}

TEST_CASE(ok_when_a_forked_process_fails_by_its_status)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        require_the_impossible(NULL);
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILED);
}

TEST_CASE(failed_by_a_crash)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    fputs("last words\n", stderr);
    case_note_step(__FILE__, 1, "the last step");
    raise(SIGSEGV);
}

TEST_CASE(failed_by_an_early_exit)
{
    exit(0);
}

TEST_CASE(skipped_by_itself)
{
    case_skip("for a reason");
}

TEST_CASE(failed_before_a_skip)
{
    CHECK(false);
    case_skip("too late");
}

TEST_CASE(skipped_as_a_known_difference)
{
    CHECK(!"excused");
}

TEST_CASE_WITH(failed_as_the_process_ends, ALONE, NULL)
{
    REQUIRE(atexit(exit_badly) == 0);
}

TEST_CASE(failed_by_a_hang)
{
    pause();
}

static bool excuses(const struct test_case *test, const char *failure)
{
    (void)test;
    return strstr(failure, "excused") != NULL;
}

int main(int argc, char **argv)
{
    static const struct suite suite = {.name = "specimens", .supervised_seconds = 60, .excuses = excuses};
    return harness_main(&suite, argc, argv);
}
