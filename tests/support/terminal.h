/*
 * A terminal for tests: one pane of a tmux server that is the test program's own. Screens are compared after
 * squeeze(), and are waited for, since the program in the pane draws when it gets to it.
 */
#pragma once

#include "support/programs.h"

/* For cmocka_run_group_tests(): ends the server. */
int terminal_teardown(void **state);

/*
 * Runs a shell command, with job control, in a new pane; $P is perfsift. Whenever the command ends or stops, the pane
 * shows "status N, modes kept" (or "changed"), and after a line of input brings a stopped one back.
 */
void terminal_start(int width, int height, const char *command);
void terminal_resize(int width, int height);
/* Keys by tmux's names; any other word is typed. */
#define press(...) terminal_press(STRINGS(__VA_ARGS__))
void terminal_press(const char *const *keys);

/* Waits until the screen holds the text, and gives the screen as it is, not squeezed. */
#define await_screen(text) terminal_await(text, false, __FILE__, __LINE__)
/* The same for the first stretch in reverse video. */
#define await_highlight(text) terminal_await(text, true, __FILE__, __LINE__)
const char *terminal_await(const char *text, bool highlighted, const char *file, int line);
/* The screen with its colour codes. */
const char *terminal_colours(void);
/* Waits for the status, and checks that the shell has its modes, its screen, its cursor and its keypad back. */
#define await_shell(status) terminal_await_shell(status, __FILE__, __LINE__)
const char *terminal_await_shell(int status, const char *file, int line);
