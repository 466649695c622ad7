/*
 * The memory of one schema or batch. A consumer may move any child out and release it later, on any thread, so each
 * node of the tree counts as a user.
 */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"

struct tree {
	atomic_size_t users;
	struct arena arena;
};

/* The caller is its first user. NULL when memory runs out. */
static inline struct tree *tree_new(void)
{
	struct tree *tree = calloc(1, sizeof *tree);
	if (tree)
		tree->users = 1;
	return tree;
}

static inline struct tree *tree_hold(struct tree *tree)
{
	tree->users++;
	return tree;
}

static inline void tree_release(struct tree *tree)
{
	if (--tree->users)
		return;
	arena_free(&tree->arena);
	free(tree);
}

/* The body of a `release` callback, which is the same for schemas and arrays. Nodes not yet made are zero. */
#define RELEASE_NODE(node)                                                                                             \
	do {                                                                                                           \
		for (int64_t i_ = 0; i_ < (node)->n_children; i_++)                                                    \
			if ((node)->children[i_]->release)                                                             \
				(node)->children[i_]->release((node)->children[i_]);                                   \
		if ((node)->dictionary && (node)->dictionary->release)                                                 \
			(node)->dictionary->release((node)->dictionary);                                               \
		(node)->release = NULL;                                                                                \
		tree_release((node)->private_data);                                                                    \
	} while (0)

/* Gives either kind of node so many zeroed children. False when memory runs out. */
#define ADD_CHILDREN(node, arena, count)                                                                               \
	({                                                                                                             \
		__auto_type nodes_ = arena_array(arena, __typeof__(*(node)), count);                                   \
		(node)->children = nodes_ ? arena_array(arena, __typeof__(node), count) : NULL;                        \
		for (; (node)->children && (size_t)(node)->n_children < (count); (node)->n_children++)                 \
			(node)->children[(node)->n_children] = nodes_++;                                               \
		(node)->children != NULL;                                                                              \
	})
