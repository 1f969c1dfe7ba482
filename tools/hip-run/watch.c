#include "hip-run/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checker/report/spool.h"
#include "common/cli.h"
#include "hip-run/command.h"
#include "hip-run/counters.h"
#include "hip-run/environment.h"
#include "hip-run/status.h"
#include "hip-run/supervise.h"
#include "hip-run/takeover/escape.h"
#include "hip-run/trace.h"

#define MARK_ESCAPED ".escaped"

/* The paths of hip-run's working files, which all start with `stem`. The command's processes add marks beside them. */
struct working_files {
    char *stem;
    char *rules;
    char *spool;
};

/* What hip-run has learnt once the command has ended. */
struct ending {
    int status; /* as from waitpid() */
    bool had_error;
    bool is_incomplete; /* a part of the command was not watched */
    json_t *problems;   /* the reasons why results may be missing */
};

static struct working_files name_working_files(void)
{
    const char *folder = getenv("TMPDIR");
    uint64_t random = 0;

    folder = folder && *folder == '/' ? folder : "/tmp";
    if (access(folder, W_OK | X_OK) != 0)
        cli_fail("cannot write in %s: %s; TMPDIR names another folder", folder, strerror(errno));
    if (getrandom(&random, sizeof(random), 0) < 0)
        cli_fail("cannot get a random name: %s", strerror(errno));

    char *stem = cli_format("%s/hip-run-%" PRIx64, folder, random);
    char *escaped = cli_format("%s" MARK_ESCAPED, stem);
    environment_set(ESCAPE_VARIABLE, escaped);
    free(escaped);
    return (struct working_files){stem, cli_format("%s.rules", stem), cli_format("%s.spool", stem)};
}

static void release_names(struct working_files *files)
{
    free(files->stem);
    free(files->rules);
    free(files->spool);
}

/* Gives whether there was one. In a folder such as /tmp, a mark that another user left cannot be removed. */
static bool remove_mark(const struct working_files *files, const char *ending)
{
    char *path = cli_format("%s%s", files->stem, ending);
    bool existed = unlink(path) == 0 || access(path, F_OK) == 0;
    free(path);
    return existed;
}

static void create_spool(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (descriptor < 0)
        cli_fail("cannot create %s: %s; TMPDIR names another folder", path, strerror(errno));
    close(descriptor);
    environment_set(SPOOL_VARIABLE, path);
}

static struct results take_results(const struct working_files *files)
{
    FILE *spool = fopen(files->spool, "re");
    struct results results = results_read(spool);

    if (spool)
        fclose(spool);
    unlink(files->spool);
    unlink(files->rules);
    return results;
}

static void add_problem(struct ending *ending, const char *text)
{
    cli_note("%s", text);
    json_array_append_new(ending->problems, json_string(text));
    ending->is_incomplete = true;
}

static void judge(struct ending *ending, const struct watch *watch, const struct working_files *files,
                  bool traced_nothing)
{
    bool checked_nothing = !remove_mark(files, MARK_SEEN) && watch->checks;
    /* A static command could not have told us that it used HIP, or that it started a child out of our reach. */
    bool escaped = remove_mark(files, MARK_ESCAPED) || (traced_nothing && command_is_static(watch->command[0]));

    ending->had_error = remove_mark(files, MARK_ERROR);
    if (WIFSIGNALED(ending->status))
        json_array_append_new(ending->problems,
                              json_sprintf("the command was ended by signal %d (%s)", WTERMSIG(ending->status),
                                           strsignal(WTERMSIG(ending->status))));
    if (escaped)
        add_problem(ending, watch->checks   ? "a part of the command was not checked, for the reason above"
                            : watch->counts ? "a part of the command was not counted, for the reason above"
                                            : "a part of the command was not traced, for the reason above");
    else if (checked_nothing)
        add_problem(ending, "nothing was checked: the checker saw no process of the command start a HIP runtime");
}

static json_t *new_document(const struct watch *watch, const struct ending *ending)
{
    bool exited = WIFEXITED(ending->status);
    json_t *words = json_array();

    for (char **word = watch->command; *word; word++)
        json_array_append_new(words, json_text(*word));
    return json_pack("{s:i, s:o, s:i, s:O}", "version", 1, "command", words, exited ? "exit_status" : "signal",
                     exited ? WEXITSTATUS(ending->status) : WTERMSIG(ending->status), "problems", ending->problems);
}

static void write_reports(struct watch *watch, struct results *results, struct ending *ending)
{
    json_t *document = new_document(watch, ending);

    if (results->damaged || (ending->had_error && json_object_size(results->findings) == 0))
        add_problem(ending, "some results did not reach hip-run: TMPDIR is full, or a process ran as another user");
    if (watch->checks)
        check_finish(&watch->check, results, document);
    if (watch->counts)
        counters_finish(results, document);
    if (watch->json.file) {
        json_print(json_incref(document), watch->json.file);
        output_close(&watch->json);
    }
    json_decref(document);
}

static int final_status(const struct check *check, const struct ending *ending)
{
    int error_code = check->has_exit_code ? check->exit_code : EXIT_FAILURE;
    bool interrupted =
        WIFSIGNALED(ending->status) && (WTERMSIG(ending->status) == SIGINT || WTERMSIG(ending->status) == SIGTERM);

    /* A chosen code is there to tell errors from other failures, so it also replaces the status that they led to. */
    if (ending->had_error && error_code != 0 && (ending->status == 0 || (check->has_exit_code && !interrupted)))
        return W_EXITCODE(error_code, 0);
    return ending->status == 0 && ending->is_incomplete ? W_EXITCODE(EXIT_OWN_FAILURE, 0) : ending->status;
}

void watch_rest_of_process(struct watch *watch)
{
    struct trace trace;

    if (watch->trace)
        trace_begin(&trace, watch->trace);
    struct working_files files = name_working_files();
    output_open(&watch->json, "w");
    if (watch->counts)
        environment_preload(LAYOUT_COUNTERS);
    if (watch->checks) {
        environment_set(MARK_VARIABLE, files.stem);
        check_begin(&watch->check, files.rules);
    }
    if (watch->checks || watch->counts)
        create_spool(files.spool);

    pid_t child = supervise_fork();
    if (child == 0) {
        release_names(&files);
        return;
    }
    struct ending ending = {.status = supervise_wait(child), .problems = json_array()};

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct results results = take_results(&files);
    bool traced_nothing = watch->trace && !trace_finish(&trace);
    judge(&ending, watch, &files, traced_nothing);
    write_reports(watch, &results, &ending);

    results_release(&results);
    json_decref(ending.problems);
    release_names(&files);
    supervise_exit(final_status(&watch->check, &ending));
}
