#include "tui/screen.h"

#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>

#include "base/io.h"
#include "base/out.h"

enum { ESCAPE_PATIENCE_MS = 50, REDRAW_KEY = 'L' & 0x1f, DELETE = 0x7f };

static const int polite_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH };
static const int fatal_signals[] = { SIGQUIT, SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL };

static struct {
	FILE *file;
	int fd;
	SCREEN *curses;
	bool colour, lost;

	/* For a handler, which may not call curses. */
	struct termios shell_modes;
	struct out farewell;
	struct sigaction former_actions[NSIG];
	volatile sig_atomic_t end_signal, stop_wanted, resized;
} terminal;

/* Standard input may be the recording, so keys come from where the picture goes. */
static int open_terminal(void)
{
	if (isatty(STDOUT_FILENO) && (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDWR)
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	return open("/dev/tty", O_RDWR | O_CLOEXEC);
}

enum sift_status screen_check(struct sift_error *err)
{
	AUTO_CLOSE int fd = open_terminal();
	if (fd < 0)
		return fail(err, SIFT_UNSUPPORTED, "the browser needs a terminal, and there is none");
	int cause;
	bool capable = setupterm(NULL, fd, &cause) == OK && cursor_address;
	if (cur_term)
		del_curterm(cur_term);
	if (!capable)
		return fail(err, SIFT_UNSUPPORTED, "the browser cannot draw on a terminal of type '%s' (TERM)",
			    getenv("TERM") ?: "");
	return SIFT_OK;
}

void screen_abandon(void)
{
	if (!terminal.curses)
		return;
	write_fully(terminal.fd, terminal.farewell.data, terminal.farewell.size);
	tcsetattr(terminal.fd, TCSANOW, &terminal.shell_modes);
}

static void die_by(int number)
{
	screen_abandon();
	sigaction(number, &terminal.former_actions[number], NULL);
	raise(number);
}

/* A request to end waits for screen_key(), so that the warnings still get printed. A second one does not wait. */
static void take_request(int number)
{
	if (number == SIGTSTP)
		terminal.stop_wanted = true;
	else if (number == SIGWINCH)
		terminal.resized = true;
	else if (terminal.end_signal)
		die_by(number);
	else
		terminal.end_signal = number;
}

static void catch_signal(int number, void (*handler)(int))
{
	sigaction(number, NULL, &terminal.former_actions[number]);
	if (terminal.former_actions[number].sa_handler != SIG_IGN)
		sigaction(number, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART }, NULL);
}

static void release_signals(const int *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sigaction(numbers[i], &terminal.former_actions[numbers[i]], NULL);
}

static int add_to_farewell(int character)
{
	out_char(&terminal.farewell, (char)character);
	return character;
}

static void prepare_farewell(void)
{
	const char *const steps[] = { exit_attribute_mode, cursor_normal, keypad_local, exit_ca_mode };
	for (size_t i = 0; i < COUNT_OF(steps); i++)
		if (steps[i])
			tputs(steps[i], 1, add_to_farewell);
}

/* Containers often have no locale set or installed, while their terminals speak UTF-8. */
static void choose_locale(void)
{
	const char *name = setlocale(LC_CTYPE, "");
	if (!name || (same_text(name, "C") && !getenv("LC_ALL")))
		setlocale(LC_CTYPE, "C.UTF-8");
}

static void prepare_inks(void)
{
	enum { USUAL = -1 };
	start_color();
	use_default_colors();
	init_pair(INK_HOT, COLOR_RED, USUAL);
	init_pair(INK_WARM, COLOR_GREEN, USUAL);
	init_pair(INK_FAINT, COLOR_CYAN, USUAL);
	init_pair(INK_NOTICE, COLOR_BLACK, COLOR_YELLOW);
	init_pair(INK_BAR, COLOR_WHITE, COLOR_BLUE);
}

attr_t screen_ink(enum ink ink)
{
	attr_t colour = (attr_t)COLOR_PAIR((int)ink);
	switch (ink) {
	case INK_PLAIN:
		return A_NORMAL;
	case INK_HEADING:
		return A_BOLD;
	case INK_CURSOR:
		return A_REVERSE;
	case INK_BAR:
		return A_BOLD | (terminal.colour ? colour : A_REVERSE);
	case INK_NOTICE:
		return terminal.colour ? colour : A_REVERSE;
	default:
		return terminal.colour ? colour : A_NORMAL;
	}
}

/* The window's size outvotes LINES and COLUMNS in the environment, which are often stale. */
static void fit_to_window(void)
{
	struct winsize size;
	terminal.resized = false;
	if (ioctl(terminal.fd, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

enum sift_status screen_open(bool colour, struct sift_error *err)
{
	terminal.fd = open_terminal();
	if (terminal.fd < 0 || tcgetattr(terminal.fd, &terminal.shell_modes) ||
	    !(terminal.file = fdopen(terminal.fd, "r+"))) {
		error_set(err, "cannot open the terminal: %m");
		close_pointee(&terminal.fd);
		return SIFT_IO;
	}
	/* Before curses starts, or it would install handlers of its own. */
	for (size_t i = 0; i < COUNT_OF(polite_signals); i++)
		catch_signal(polite_signals[i], take_request);
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		catch_signal(fatal_signals[i], die_by);
	choose_locale();
	terminal.curses = newterm(NULL, terminal.file, terminal.file);
	if (!terminal.curses) {
		screen_close();
		return fail(err, SIFT_IO, "cannot set up the terminal");
	}
	fit_to_window();
	prepare_farewell();
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_PATIENCE_MS);
	curs_set(0);
	terminal.colour = colour && has_colors();
	if (terminal.colour)
		prepare_inks();
	return SIFT_OK;
}

int screen_close(void)
{
	if (terminal.curses)
		endwin();
	release_signals(polite_signals, COUNT_OF(polite_signals));
	release_signals(fatal_signals, COUNT_OF(fatal_signals));
	if (terminal.curses)
		delscreen(TAKE(terminal.curses));
	fclose(terminal.file);
	out_free(&terminal.farewell);
	return terminal.end_signal == SIGINT ? 0 : terminal.end_signal;
}

static void suspend(void)
{
	terminal.stop_wanted = false;
	endwin();
	release_signals(&(int){ SIGTSTP }, 1);
	raise(SIGTSTP);
	catch_signal(SIGTSTP, take_request);
	refresh();
	terminal.resized = true;
}

static int plain_key(int kind, wint_t code)
{
	int key = kind == KEY_CODE_YES ? SPECIAL((int)code) : (int)code;
	if (key == REDRAW_KEY) {
		terminal.resized = true;
		return REDRAW;
	}
	if (key == '\r' || key == SPECIAL(KEY_ENTER))
		return '\n';
	return key == DELETE || key == SPECIAL(KEY_BACKSPACE) ? '\b' : key;
}

/* Signals are let in only during the wait itself, so none can slip in between the check and the wait. */
static int await_key(const sigset_t *usual_mask, bool waits)
{
	while (!terminal.end_signal && !terminal.lost) {
		if (terminal.stop_wanted || terminal.resized)
			return REDRAW;
		wint_t code;
		int kind = get_wch(&code);
		if (kind != ERR)
			return plain_key(kind, code);
		struct pollfd keys = { .fd = terminal.fd, .events = POLLIN };
		int ready = ppoll(&keys, 1, waits ? NULL : &(struct timespec){ 0 }, usual_mask);
		if (!ready)
			return NO_KEY;
		terminal.lost = ready > 0 && (keys.revents & ~POLLIN);
	}
	return SHUT_DOWN;
}

static int next_key(bool waits)
{
	sigset_t held, usual;
	sigemptyset(&held);
	for (size_t i = 0; i < COUNT_OF(polite_signals); i++)
		sigaddset(&held, polite_signals[i]);
	if (!terminal.end_signal)
		refresh();
	pthread_sigmask(SIG_BLOCK, &held, &usual);
	int key = await_key(&usual, waits);
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (terminal.stop_wanted)
		suspend();
	if (terminal.resized)
		fit_to_window();
	return key;
}

int screen_key(void)
{
	return next_key(true);
}

int screen_waiting_key(void)
{
	return next_key(false);
}
