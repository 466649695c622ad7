/* What the tables of sort keys share. */
#pragma once

#include "fields/sort_key.h"

/* A thread that has no name yet goes by the first that it gets. */
const char *command_of(const struct task *task);
void describe_mode(struct out *text, enum cpu_mode mode);
void describe_object(struct out *text, const struct key_input *input);
void describe_symbol(struct out *text, const struct key_input *input);
void describe_source_line(struct out *text, const struct key_input *input);
void describe_page_size(struct out *text, uint64_t size);
uint64_t number_of_unknown_symbol(const struct key_input *input);
uint64_t number_of_unknown_instruction(const struct key_input *input);
uint64_t number_of_symbol_offset(const struct key_input *input);
void print_unknown_symbol(struct out *out, const struct key_value *value, const struct key_settings *settings);
void print_symbol_offset(struct out *out, const struct key_value *value, const struct key_settings *settings);
void print_address(struct out *out, const struct key_value *value, const struct key_settings *settings);

#define SYMBOL_KEY_FLAGS (KEY_SYMBOL | KEY_FITS | KEY_CUT | KEY_RAGGED)
#define NO_IPC "-      -"
#define OBJECT_KEY_FLAGS (KEY_FITS | KEY_CUT)
#define BY_SYMBOL .describe = describe_symbol, .number = number_of_unknown_symbol, .print = print_unknown_symbol
#define BY_SYMBOL_OFFSET .describe = describe_symbol, .number = number_of_symbol_offset, .print = print_symbol_offset

enum { MODE_MARK_WIDTH = 4, ADDRESS_WIDTH = 18, TASK_ID_WIDTH = 7 };
