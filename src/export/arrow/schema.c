#include "export/arrow/arrow.h"
#include "export/arrow/tree.h"

/* A text's is that of its index in the dictionary. */
static const char *const formats[] = {
	[TYPED_TEXT] = "i",  [TYPED_BOOLEAN] = "b", [TYPED_INT32] = "i",
	[TYPED_INT64] = "l", [TYPED_UINT64] = "L",  [TYPED_TIMESTAMP] = "tsu:UTC",
};

static void release_schema(struct ArrowSchema *schema)
{
	RELEASE_NODE(schema);
}

/* This and the next give false when memory runs out. */
static bool start_node(struct tree *tree, struct ArrowSchema *node, const char *format, const char *name,
		       size_t children)
{
	*node = (struct ArrowSchema){ format, arena_string(&tree->arena, name), .flags = ARROW_FLAG_NULLABLE,
				      .release = release_schema, .private_data = tree_hold(tree) };
	return node->name && (!children || ADD_CHILDREN(node, &tree->arena, children));
}

static bool describe_values(struct tree *tree, struct ArrowSchema *node, const char *name, enum column_type type)
{
	if (!start_node(tree, node, formats[type], name, 0))
		return false;
	return type != TYPED_TEXT || ((node->dictionary = arena_new(&tree->arena, struct ArrowSchema)) &&
				      start_node(tree, node->dictionary, "u", "", 0));
}

static bool describe_field(struct tree *tree, struct ArrowSchema *node, const struct row_group *rows, uint32_t first)
{
	const struct typed_column *column = column_at(rows, first);
	if (!(column->flags & TYPED_LIST))
		return describe_values(tree, node, column->name, column->type);
	if (!start_node(tree, node, "+l", column->name, 1))
		return false;
	struct ArrowSchema *item = node->children[0];
	if (!column->member)
		return describe_values(tree, item, "item", column->type);
	bool made = start_node(tree, item, "+s", "item", field_width(rows, first));
	for (int64_t i = 0; made && i < item->n_children; i++)
		made = describe_values(tree, item->children[i], column[i].member, column[i].type);
	return made;
}

bool arrow_table_schema(const struct arrow_table *table, struct ArrowSchema *schema)
{
	struct tree *tree = tree_new();
	if (!tree)
		return false;
	bool made = start_node(tree, schema, "+s", "", table->fields.count);
	schema->flags = 0;
	for (int64_t i = 0; made && i < schema->n_children; i++)
		made = describe_field(tree, schema->children[i], &table->rows, table->fields.items[i]);
	if (!made)
		schema->release(schema);
	tree_release(tree);
	return made;
}
