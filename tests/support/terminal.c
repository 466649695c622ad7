#include "support/terminal.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

enum { PATIENCE_SECONDS = 60, POLL_MICROSECONDS = 10000, MOST_WORDS = 160 };

static struct child server;
static const char *socket_path;
static const char *session;

static struct outcome run_tmux(const char *const *words, const char *const *more)
{
	const char *argv[MOST_WORDS] = { "tmux", "-u", "-N", "-S", socket_path };
	size_t count = 5;
	while (*words)
		argv[count++] = *words++;
	for (; more && *more; more++) {
		assert_true(count + 1 < MOST_WORDS);
		argv[count++] = *more;
	}
	return run_command((struct command){ .argv = argv });
}

static const char *output_of_tmux(const char *const *words, const char *const *more)
{
	struct outcome outcome = run_tmux(words, more);
	if (outcome.status)
		fail_msg("tmux %s: %s", words[0], outcome.err);
	return outcome.out;
}

#define tmux(...) output_of_tmux(STRINGS(__VA_ARGS__), NULL)

static bool may_wait(time_t start)
{
	usleep(POLL_MICROSECONDS);
	return time(NULL) - start < PATIENCE_SECONDS;
}

/* In the foreground, so that it is our child and has a child's time limit. */
static void start_server(void)
{
	const char *settings =
		write_text(temp_path("tmux.conf"), "set -g status off\nset -g default-terminal screen\n");
	socket_path = temp_path("tmux.socket");
	server = start_command(
		(struct command){ .argv = STRINGS(need_tool("tmux"), "-u", "-D", "-S", socket_path, "-f", settings),
				  .environment = STRINGS("LC_ALL=C.UTF-8", "NO_COLOR=", "P=" PERFSIFT_PROGRAM) });
	for (time_t start = time(NULL); run_tmux(STRINGS("list-sessions"), NULL).status;)
		assert_true(may_wait(start));
}

int terminal_teardown(void **state)
{
	(void)state;
	if (server.pid) {
		kill(server.pid, SIGTERM);
		finish_command(server);
	}
	return 0;
}

void terminal_start(int width, int height, const char *command)
{
	static int sessions;
	if (!server.pid)
		start_server();
	if (session)
		tmux("kill-session", "-t", session);
	session = textf("pane%d:", sessions++);
	const char *script = textf("set -m; ulimit -c 0; before=$(stty -g)\n"
				   "show() { [ \"$(stty -g)\" = \"$before\" ] && m=kept || m=changed\n"
				   "  echo \"status $1, modes $m\"; }\n"
				   "%s\n"
				   "show $?; while read -r line; do fg >/dev/null; show $?; done",
				   command);
	tmux("new-session", "-d", "-s", textf("pane%d", sessions - 1), "-x", textf("%d", width), "-y",
	     textf("%d", height), "sh", "-c", script);
}

void terminal_resize(int width, int height)
{
	tmux("resize-window", "-t", session, "-x", textf("%d", width), "-y", textf("%d", height));
}

void terminal_press(const char *const *keys)
{
	output_of_tmux(STRINGS("send-keys", "-t", session, "--"), keys);
}

static const char *highlight(void)
{
	const char *start = strstr(terminal_colours(), "\033[7m");
	return start ? textf("%.*s", (int)strcspn(start, "\n"), start) : "";
}

const char *terminal_await(const char *text, bool highlighted, const char *file, int line)
{
	for (time_t start = time(NULL);;) {
		const char *screen = highlighted ? highlight() : tmux("capture-pane", "-p", "-t", session);
		if (strstr(squeeze(screen), text))
			return screen;
		if (!may_wait(start)) {
			fprintf(stderr, "The screen:\n%s\nnever held:\n%s\n", screen, text);
			_fail(file, line);
		}
	}
}

const char *terminal_colours(void)
{
	return tmux("capture-pane", "-p", "-e", "-t", session);
}

const char *terminal_await_shell(int status, const char *file, int line)
{
	const char *screen = terminal_await(textf("status %d, modes kept", status), false, file, line);
	check_text(tmux("display-message", "-p", "-t", session, "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"),
		   "0 1 0\n", file, line);
	return screen;
}
