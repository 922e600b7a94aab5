/* Children are spawned without a shell, and temporary files go with the process, signals included.
 */
#include "compiler/driver/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

const char *own_path(void)
{
    char *path = allocate(PATH_MAX);
    if (!realpath("/proc/self/exe", path))
        die("cannot find where rootball-cc is installed: %s", strerror(errno));
    return path;
}

const char *library_path(const char *below)
{
    const char *self = own_path();
    /* The commands are in bin, and the programs that they run in lib/rootball. */
    const char *home = copy_text(self, (size_t)(strrchr(self, '/') - self));
    const char *folder = format("%s/%s", home, ends_with(home, "/lib/rootball") ? ".." : "../lib");
    char *real = allocate(PATH_MAX);

    if (!realpath(folder, real))
        die("cannot find Rootball's libraries in %s: %s", folder, strerror(errno));
    return *below ? format("%s/%s", real, below) : real;
}

const char *find_program(const char *name)
{
    char *real = allocate(PATH_MAX);
    if (strchr(name, '/'))
        return realpath(name, real);
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        size_t length = strcspn(folders, ":");
        const char *path = length ? format("%.*s/%s", (int)length, folders, name) : name;
        if (access(path, X_OK) == 0)
            return realpath(path, real);
        folders += length + (folders[length] == ':');
    }
    return NULL;
}

/* A fixed table, as a signal handler reads it. */
static const char *volatile temporaries[24];
static size_t temporary_count;

static void remove_temporaries(void)
{
    for (size_t at = 0; at < COUNT_OF(temporaries) && temporaries[at]; at++)
        unlink(temporaries[at]);
}

static void end_on_signal(int number)
{
    remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_temporaries_at_end(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    atexit(remove_temporaries);
    for (size_t at = 0; at < COUNT_OF(signals); at++)
        if (signal(signals[at], end_on_signal) == SIG_IGN)
            signal(signals[at], SIG_IGN);
}

static const char *temporary_root(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && access(folder, W_OK | X_OK) == 0 ? folder : "/tmp";
}

const char *temporary_file(const char *suffix)
{
    char *path = format("%s/rootball-XXXXXX%s", temporary_root(), suffix);
    int file = temporary_count < COUNT_OF(temporaries) ? mkstemps(path, (int)strlen(suffix)) : -1;
    if (file < 0)
        die("cannot create a file in %s: %s", temporary_root(), strerror(errno));
    close(file);
    if (temporary_count == 0)
        remove_temporaries_at_end();
    temporaries[temporary_count++] = path;
    return path;
}

void forget_temporaries(void)
{
    while (temporary_count)
        temporaries[--temporary_count] = NULL;
}

void end_quickly(int status)
{
    remove_temporaries();
    fflush(NULL);
    _exit(status);
}

static void remove_folder(int status, void *path)
{
    (void)status;
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

const char *temporary_folder(void)
{
    char *path = format("%s/rootball-XXXXXX", temporary_root());
    if (!mkdtemp(path))
        die("cannot create a folder in %s: %s", temporary_root(), strerror(errno));
    on_exit(remove_folder, path);
    return path;
}

struct text must_read(const char *path)
{
    struct text contents = {0};
    if (!read_file(path, &contents))
        die("cannot read %s: %s", path, strerror(errno));
    return contents;
}

void must_write(const char *path, const struct text *contents)
{
    if (!write_file(path, text_string(contents), contents->length))
        die("cannot write %s: %s", path, strerror(errno));
}

void show_messages(const char *path)
{
    fputs(must_read(path).data, stderr);
}

static char **as_vector(const string_list *command)
{
    char **vector = allocate((command->count + 1) * sizeof *vector);
    return memcpy(vector, command->items, command->count * sizeof *vector);
}

/* `input` is a descriptor, or -1 to share ours. */
static pid_t spawn(const string_list *command, int input, const char *out_path,
                   const char *error_path)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (out_path)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out_path, O_WRONLY | O_TRUNC, 0);
    if (error_path)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, error_path, O_WRONLY | O_TRUNC,
                                         0);
    pid_t child;
    int error =
        posix_spawnp(&child, command->items[0], &actions, NULL, as_vector(command), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        die("cannot run %s: %s", command->items[0], strerror(error));
    return child;
}

pid_t start_command(const string_list *command, const char *out_path, const char *error_path)
{
    return spawn(command, -1, out_path, error_path);
}

int wait_for(pid_t child, const char *name)
{
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            die("lost track of %s: %s", name, strerror(errno));
    if (WIFSIGNALED(status))
        die("%s ended with the signal \"%s\"", name, strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status);
}

int run_command(const string_list *command, const char *out_path, const char *error_path)
{
    return wait_for(spawn(command, -1, out_path, error_path), command->items[0]);
}

struct standby start_standby(const string_list *command, const char *out_path)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        die("cannot run %s: %s", command->items[0], strerror(errno));
    pid_t child = spawn(command, ends[1], out_path, NULL);
    close(ends[1]);
    return (struct standby){command->items[0], child, ends[0]};
}

int run_standby(struct standby *standby)
{
    unsigned char status = 0;
    if (TEMP_FAILURE_RETRY(send(standby->socket, &status, 1, MSG_NOSIGNAL)) == 1 &&
        TEMP_FAILURE_RETRY(read(standby->socket, &status, 1)) == 1)
        return status;
    close(standby->socket);
    int failure = wait_for(standby->process, standby->name);
    standby->process = 0;
    return failure ? failure : 1;
}

void end_standby(struct standby *standby)
{
    if (!standby->process)
        return;
    close(standby->socket);
    TEMP_FAILURE_RETRY(waitpid(standby->process, NULL, 0));
    standby->process = 0;
}

void become_command(const string_list *command)
{
    remove_temporaries();
    execvp(command->items[0], as_vector(command));
    die("cannot run %s: %s", command->items[0], strerror(errno));
}

void add_words(string_list *command, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length)
            APPEND(*command, copy_text(words, length));
        words += length + (words[length] == ' ');
    }
}

void add_all(string_list *command, const string_list *arguments)
{
    EACH (argument, *arguments)
        APPEND(*command, *argument);
}

const char *last_with_prefix(const string_list *arguments, const char *prefix)
{
    const char *found = NULL;
    EACH (argument, *arguments)
        if (starts_with(*argument, prefix))
            found = *argument;
    return found;
}

const char *value_of_option(const string_list *arguments, const char *option)
{
    const char *found = NULL;
    for (size_t at = 1; at < arguments->count; at++)
        if (equal(arguments->items[at - 1], option))
            found = arguments->items[at];
    return found;
}
