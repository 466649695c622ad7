/*
 * The terminal: taking it over, reading keys, and giving it back whatever happens. Like curses and signals, its state
 * is the process's, which is why src/tui is part of the program and not of the library.
 */
#pragma once

#include <curses.h>

#include "base/error.h"

/* A key is a character, or one of curses' KEY_ codes moved past all characters. */
#define SPECIAL(code) (0x110000 + (code))
enum {
	NO_KEY = -1,
	ESCAPE = '\033',
	REDRAW = SPECIAL(KEY_RESIZE),
	SHUT_DOWN =
		SPECIAL(KEY_EXIT), /* Ctrl-C, a signal or a lost terminal; it then repeats, so that every view ends */
};

enum ink { INK_PLAIN, INK_HOT, INK_WARM, INK_FAINT, INK_HEADING, INK_NOTICE, INK_BAR, INK_CURSOR };

/* Fails unless there is a terminal that can place its cursor. It changes nothing. */
MUST_CHECK enum sift_status screen_check(struct sift_error *err);
MUST_CHECK enum sift_status screen_open(bool colour, struct sift_error *err);
/* Gives the signal that asked the program to end, or 0. Ctrl-C is just a way to quit, and gives 0. */
int screen_close(void);
/* Gives the terminal back, if it was taken, when the program must end at once. It takes no lock and no memory. */
void screen_abandon(void);

/* Shows what has been drawn and waits. Enter is '\n' and Backspace '\b'. */
int screen_key(void);
/* The same without the wait: NO_KEY if there is none. */
int screen_waiting_key(void);
attr_t screen_ink(enum ink ink);
